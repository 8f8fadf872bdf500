extends Node
## Written by `stage init`. Loads Stage's probe into a game that the editor started, and leaves.

@warning_ignore_start("return_value_discarded")

const OWN_SETTINGS: Array[String] = [
	"application/config/project_settings_override.editor_runtime",
	"autoload_prepend/StageLoader",
	"autoload/StageLoader",
]


func _init() -> void:
	var tree: SceneTree = Engine.get_main_loop() as SceneTree
	tree.root.tree_entered.connect(_leave, CONNECT_ONE_SHOT)
	# At once, since the game's next autoload may already save its settings.
	for setting: String in OWN_SETTINGS:
		ProjectSettings.set_setting(setting, null)
	var hidden: String = ProjectSettings.get_setting("application/config/project_settings_override")
	if not hidden.is_empty():
		push_error("Stage keeps this game from reading %s. Run `stage init --undo`." % hidden)
	# A script that Godot runs is a tool or a test.
	var args: PackedStringArray = OS.get_cmdline_args()
	if not args.has("-s") and not args.has("--script"):
		_load_probe()


func _load_probe() -> void:
	var text: String = FileAccess.get_file_as_string("res://.stage/installation.json")
	var installation: Dictionary = JSON.parse_string(text)
	var program: String = installation["program"]
	var home: String = installation["home"]
	if not FileAccess.file_exists(program):
		return
	if OS.get_environment("STAGE_HOME").is_empty():
		OS.set_environment("STAGE_HOME", home)
	if OS.execute(program, ["prepare-probe"]) != 0:
		push_warning("Stage cannot see this game. `stage doctor` says why.")
		return
	var pointer: String = OS.get_environment("STAGE_HOME").path_join("probe/current.txt")
	OS.set_environment("STAGE_EXTENSION", FileAccess.get_file_as_string(pointer))
	GDExtensionManager.load_extension(OS.get_environment("STAGE_EXTENSION"))


# Before any node enters the tree, so that the game does not count this one.
func _leave() -> void:
	get_parent().remove_child(self)
	call_deferred("free")
