extends Node
## Saves as it leaves the tree, and complains on the way.


func _ready():
	push_warning("no save yet")


func _exit_tree():
	var save = ConfigFile.new()
	save.set_value("run", "ticks", Engine.get_physics_frames())
	save.set_value("run", "nodes", get_tree().root.get_child_count())
	save.save("user://save.cfg")
