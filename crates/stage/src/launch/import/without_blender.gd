extends SceneTree
## With no Blender to run, Godot would import nothing at all. The initial value keeps this unsaved.


func _init() -> void:
	ProjectSettings.set_setting("filesystem/import/blender/enabled", false)
	ProjectSettings.set_initial_value("filesystem/import/blender/enabled", false)
