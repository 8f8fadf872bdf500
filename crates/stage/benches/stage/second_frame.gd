## The bare engine's start: says so at the point where Stage gives its first answer.
extends SceneTree


func _process(_delta: float) -> bool:
	if Engine.get_physics_frames() < 2:
		return false
	print("second frame")
	return true
