@tool
extends EditorPlugin
## Does in the editor what the test writes to a file, and then removes that file.

const ORDER: String = "res://.order"


func _process(_delta: float) -> void:
	if (
		not FileAccess.file_exists(ORDER)
		or EditorInterface.get_resource_filesystem().is_scanning()
	):
		return
	set_process(false)
	var words: PackedStringArray = FileAccess.get_file_as_string(ORDER).split(" ", true, 2)
	match words[0]:
		"play":
			EditorInterface.play_main_scene()
		"stop":
			EditorInterface.stop_playing_scene()
		"continue":
			_press("Continue")
		"export":
			_export(words[1] == "debug", words[2])
	DirAccess.remove_absolute(ORDER)
	set_process(true)


func _all(type: String) -> Array[Node]:
	return get_tree().root.find_children("*", type, true, false)


func _press(tooltip: String) -> void:
	for button: Button in _all("Button"):
		if button.tooltip_text == tooltip and not button.disabled:
			button.pressed.emit()


func _export(debug: bool, path: String) -> void:
	ProjectSettings.save()
	for menu: PopupMenu in _all("PopupMenu"):
		for index: int in menu.item_count:
			if menu.name == "Project" and menu.get_item_text(index) == "Export...":
				menu.id_pressed.emit(menu.get_item_id(index))
	var dialog: Window = _all("ProjectExportDialog")[0]
	var preset: EditorExportPreset = dialog.call("get_current_preset")
	dialog.hide()
	EditorExportPlatformLinuxBSD.new().export_project(preset, debug, path)
