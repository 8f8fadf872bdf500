extends Node2D
## Gives a node its script and groups after it has entered the tree.

var unit = Node2D.new()


class Soldier:
	extends Node2D
	var health = 5


func _ready():
	add_child(unit)


func _physics_process(_delta):
	match Engine.get_physics_frames():
		10:
			unit.set_script(Soldier)
		20:
			unit.add_to_group("squad" + str(randi() % 9))
		30:
			unit.set_script(null)
