extends Node3D
## Draws random numbers, beside particles, which draw some when they are made.

var rolled = 0


func _ready():
	add_child(CPUParticles3D.new())
	add_child(CPUParticles2D.new())
	add_child(GPUParticles2D.new())


func _physics_process(_delta):
	rolled = [1, 2, 3, 4].pick_random() + randi()
