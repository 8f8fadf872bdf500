extends SceneTree
## Marks the project's settings, so that a project.godot which this import saves can be told apart.


func _init() -> void:
	ProjectSettings.set_setting("stage/saved_by_import", true)
	# With no Blender to run, Godot would import nothing at all.
	if OS.has_environment("STAGE_NO_BLENDER"):
		ProjectSettings.set_setting("filesystem/import/blender/enabled", false)
