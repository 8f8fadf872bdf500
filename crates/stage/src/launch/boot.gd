extends SceneTree

# A variable, not _init(), so that a project's own main loop keeps its constructor.
@warning_ignore("unused_private_class_variable")
var _stage_status: int = GDExtensionManager.load_extension(OS.get_environment("STAGE_EXTENSION"))
