extends Node
## An autoload that writes down, on every tick, all that a script could notice of the game.

const TICKS = 120

var _file = FileAccess.open("user://witness.txt", FileAccess.WRITE)
var _last = {}


func _init():
	seed(1)
	process_mode = PROCESS_MODE_ALWAYS
	process_physics_priority = 1000


func _enter_tree():
	seed(1)
	if DisplayServer.get_name() == "headless":
		var size = Vector2i()
		for axis in 2:
			var side = ["width", "height"][axis]
			size[axis] = ProjectSettings.get("display/window/size/window_%s_override" % side)
			if size[axis] == 0:
				size[axis] = ProjectSettings.get("display/window/size/viewport_" + side)
		get_tree().root.size = size
	_note(0, "the start", [OS.get_cmdline_args(), get_tree().get_script()])


func _physics_process(_delta):
	var tick = Engine.get_physics_frames()
	_note(tick, "the tree", [_connections(get_tree()), get_tree().paused, randi()])
	_visit(tick, get_tree().root)
	if tick == TICKS:
		ProjectSettings.save_custom("user://settings.godot")
		get_tree().quit()


func _visit(tick, node):
	var facts = [node.get_index(true), node.get_groups().filter(_is_own_group)]
	if node is CanvasItem or node is Node3D:
		facts += [node.get_global_transform(), node.visible]
	if node is Control:
		facts += [node.size, node.has_focus()]
	if tick % 10 == 0:
		_note(tick, "%s's connections" % node.get_path(), _connections(node))
	if node != self and node.get_script():
		facts.append(_variables(node))
	_note(tick, node.get_path(), facts)
	for child in node.get_children(true):
		_visit(tick, child)


func _is_own_group(group):
	return not group.begins_with("_")


func _variables(node):
	var values = []
	for variable in node.get_script().get_script_property_list():
		if variable.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			var value = node.get(variable.name)
			values.append(value if typeof(value) < TYPE_RID else type_string(typeof(value)))
	return values


func _connections(object):
	var counts = {}
	for info in object.get_signal_list():
		if object.has_connections(info.name):
			counts[info.name] = object.get_signal_connection_list(info.name).size()
	return counts


func _note(tick, subject, facts):
	var text = var_to_str(facts).replace("\n", " ")
	if _last.get(subject) != text:
		_last[subject] = text
		_file.store_line("%d %s %s" % [tick, subject, text])
