extends Node3D
## Lets bodies fall and slide, and counts what an area sees.

var seen = 0
var walker = CharacterBody3D.new()


func _ready():
	var camera = Camera3D.new()
	camera.position = Vector3(0, 3, 12)
	add_child(camera)
	_place(StaticBody3D.new(), Vector3(0, -1, 0), Vector3(30, 1, 30))
	_place(walker, Vector3(-5, 0.2, 0), Vector3.ONE)
	_place(Area3D.new(), Vector3.ZERO, Vector3.ONE * 3).body_entered.connect(func(_body): seen += 1)
	for level in 5:
		_place(RigidBody3D.new(), Vector3(level * 0.3, 1 + level * 1.2, 0), Vector3.ONE)


func _physics_process(_delta):
	walker.velocity = Vector3(4, -1, 0)
	walker.move_and_slide()


func _place(body, at, size):
	var shape = CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	body.add_child(shape)
	body.position = at
	add_child(body)
	return body
