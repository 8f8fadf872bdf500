extends SceneTree

# A variable, not _init(), so that a project's own main loop keeps its constructor.
@warning_ignore("unused_private_class_variable")
var _stage_is_loaded: bool = _load_stage()


# Without Stage the game would run on unseen, so it ends, and the launch shows what Godot printed.
func _load_stage() -> bool:
	var extension: String = OS.get_environment("STAGE_EXTENSION")
	if GDExtensionManager.load_extension(extension) == GDExtensionManager.LOAD_STATUS_OK:
		return true
	return OS.kill(OS.get_process_id()) == OK
