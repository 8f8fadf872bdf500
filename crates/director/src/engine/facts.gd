extends SceneTree
## Answers one request about classes, scripts and files, then quits. The game itself never starts.

const LAYOUT := PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP | PROPERTY_USAGE_CATEGORY
const LONGEST_VALUE := 400
## A variable's `set`, on its own line or in the block under it.
const SETTER := r"\bvar \Q%s\E\b(.*[:,]\s*|.*\n(([ \t#].*|\r?)\n)*?[ \t]+)set\s*[(=]"

var _folder := OS.get_cmdline_user_args()[0]
var _autoloads := {}
var _errors := Errors.new()


class Errors:
	extends Logger
	var messages: Array[String] = []

	func _log_error(
		_function: String,
		file: String,
		line: int,
		code: String,
		rationale: String,
		_notify: bool,
		kind: int,
		_backtraces: Array[ScriptBacktrace]
	) -> void:
		if kind != ERROR_TYPE_WARNING:
			var place := "%s:%d: " % [file, line] if file.begins_with("res://") else ""
			messages.append(place + (rationale if rationale else code))

	func take() -> String:
		var first: String = messages[0] if messages else ""
		messages.clear()
		return first


func _init() -> void:
	# Scripts compile only if the autoloads' names exist, but the autoloads must not run.
	for setting in ProjectSettings.get_property_list():
		if setting.name.begins_with("autoload/"):
			_autoloads[setting.name] = ProjectSettings.get_setting(setting.name)
			ProjectSettings.set_setting(setting.name, "*" + _folder.path_join("inert.gd"))


func _initialize() -> void:
	quit()
	for setting: String in _autoloads:
		ProjectSettings.set_setting(setting, _autoloads[setting])
	var request: Dictionary = JSON.parse_string(
		FileAccess.get_file_as_string(_folder.path_join("request.json"))
	)
	_declare_classes(request.classes)
	OS.add_logger(_errors)
	var answers := []
	for subject: Variant in request.subjects:
		_errors.take()
		answers.append(call("_ask_" + request.question, subject))
	OS.remove_logger(_errors)
	var file := FileAccess.open(_folder.path_join("answer.json"), FileAccess.WRITE)
	file.store_string(JSON.stringify(answers, "", false))


## Loading a pack refreshes the global classes, which spares an import into the project.
func _declare_classes(classes: Array) -> void:
	if classes.is_empty():
		return
	for entry: Dictionary in classes:
		entry.merge({language = "GDScript", icon = "", is_abstract = false, is_tool = false})
	var cache := ConfigFile.new()
	cache.set_value("", "list", classes)
	cache.save(_folder.path_join("classes.cfg"))
	var hidden: bool = ProjectSettings.get_setting(
		"application/config/use_hidden_project_data_directory"
	)
	var packer := PCKPacker.new()
	packer.pck_start(_folder.path_join("classes.pck"))
	packer.add_file(
		"res://%sgodot/global_script_class_cache.cfg" % ("." if hidden else ""),
		_folder.path_join("classes.cfg")
	)
	packer.flush()
	ProjectSettings.load_resource_pack(_folder.path_join("classes.pck"))


func _properties(list: Array) -> Array:
	var rows := []
	for entry: Dictionary in list:
		if not entry.usage & LAYOUT:
			var stored: bool = entry.usage & PROPERTY_USAGE_STORAGE != 0
			rows.append(
				[entry.name, entry.type, entry.hint, entry.hint_string, entry.class_name, stored]
			)
	return rows


## The fewest and the most arguments of each signal or method.
func _arities(list: Array) -> Dictionary:
	var arities := {}
	for entry: Dictionary in list:
		var most: int = 255 if entry.flags & METHOD_FLAG_VARARG else entry.args.size()
		arities.get_or_add(entry.name, [entry.args.size() - entry.default_args.size(), most])
	return arities


func _spell(value: Variant) -> String:
	return "Object()" if value is Object and value else var_to_str(value)


func _release(object: Object) -> void:
	if object is not RefCounted:
		object.free()


func _ask_engine(_subject: Variant) -> Dictionary:
	var table := {}
	for type in ClassDB.get_class_list():
		var storable := (
			ClassDB.is_parent_class(type, "Node") or ClassDB.is_parent_class(type, "Resource")
		)
		var in_games := (
			ClassDB.class_get_api_type(type) in [ClassDB.API_CORE, ClassDB.API_EXTENSION]
		)
		if storable and in_games or type in ["Object", "RefCounted"]:
			table[type] = _describe_class(type)
	table["@theme"] = _theme_items(table)
	var settings := {properties = _properties(ProjectSettings.get_property_list()), defaults = {}}
	for row: Array in settings.properties:
		settings.defaults[row[0]] = _spell(ProjectSettings.property_get_revert(row[0]))
	table["@settings"] = settings
	var keys := {}
	for code: int in range(KEY_SPACE, KEY_ASCIITILDE + 1) + range(KEY_SPECIAL + 1, KEY_SPECIAL + 256):
		keys.get_or_add(OS.get_keycode_string(code), code)
	table["@build"] = {minor = Engine.get_version_info().minor, keys = keys}
	return table


## A control reads a theme's entries for its class and for those above it.
func _theme_items(classes: Dictionary) -> Dictionary:
	var items := {}
	for type: String in classes:
		if ClassDB.is_parent_class(type, "Control") or ClassDB.is_parent_class(type, "Window"):
			items[type] = {}
			for row: Array in classes[type].properties:
				if row[0].begins_with("theme_override_"):
					items[type][row[0].trim_prefix("theme_override_")] = true
	var theme := ThemeDB.get_default_theme()
	for entry in theme.get_property_list():
		var parts: PackedStringArray = entry.name.split("/", true, 1)
		if entry.name.count("/") == 2 or entry.name.ends_with("/base_type"):
			items.get_or_add(parts[0], {})[parts[1]] = true
	var usable := {}
	for type: String in items:
		var base := str(theme.get_type_variation_base(type))
		var all: Dictionary = items[type].duplicate()
		for other: String in items:
			if _is_below(other, type) or _is_below(base if base else type, other):
				all.merge(items[other])
		usable[type] = all.keys()
	return usable


func _is_below(type: String, ancestor: String) -> bool:
	return ClassDB.class_exists(type) and ClassDB.is_parent_class(type, ancestor)


func _describe_class(type: String) -> Dictionary:
	var about := {
		parent = ClassDB.get_parent_class(type),
		concrete = ClassDB.can_instantiate(type),
		properties = _properties(ClassDB.class_get_property_list(type, true)),
		signals = _arities(ClassDB.class_get_signal_list(type, true)),
		methods = _arities(ClassDB.class_get_method_list(type, true)),
		defaults = {},
		order = [],
	}
	var object: Object = ClassDB.instantiate(type) if about.concrete else null
	if object == null:
		return about
	var declared := {}
	for row: Array in _properties(ClassDB.class_get_property_list(type)):
		declared[row[0]] = row
	for row: Array in _properties(object.get_property_list()):
		about.order.append(row[0])
		var known: Array = declared.get(row[0], [])
		if known.is_empty() or row[5] and not known[5]:
			about.properties.append(row)
		elif known[5] and _is_misdeclared(known[1], typeof(object.get(row[0]))):
			about.properties.append([row[0], typeof(object.get(row[0]))] + known.slice(2))
		if row[5] or known and known[5]:
			about.defaults[row[0]] = _spell(object.get(row[0]))
	_release(object)
	return about


## A convex shape's points are declared as an Array, and a curve's as an int.
func _is_misdeclared(declared: int, held: int) -> bool:
	# A packed array's type says more than Array does.
	var is_vaguer := held == TYPE_NIL or held == TYPE_ARRAY and declared > TYPE_ARRAY
	return held != declared and declared != TYPE_NIL and not is_vaguer


func _ask_script(path: String) -> Dictionary:
	var script := load(path) as Script
	if script == null or not (script.can_instantiate() or script.is_abstract()):
		var cause := _errors.take()
		if script and not cause:
			script.reload()
			cause = _errors.take()
		return {error = cause if cause else "it does not compile"}
	var about := {
		parent = script.get_instance_base_type(),
		concrete = not script.is_abstract(),
		properties = _properties(script.get_script_property_list()),
		signals = _arities(script.get_script_signal_list()),
		methods = _arities(script.get_script_method_list()),
		defaults = {},
		lineage = [],
		setters = [],
	}
	var source := ""
	var ancestor := script
	while ancestor:
		about.lineage.append_array([ancestor.resource_path, ancestor.get_global_name()])
		source += ancestor.source_code + "\n"
		ancestor = ancestor.get_base_script()
	for row: Array in about.properties:
		if RegEx.create_from_string(SETTER % row[0]).search(source):
			about.setters.append(row[0])
		var value: Variant = script.get_property_default_value(row[0])
		if value != null:
			about.defaults[row[0]] = _spell(type_convert(value, row[1]) if row[1] else value)
		elif RegEx.create_from_string(r"(?m)\bvar \Q%s\E\b[^=\n]*$" % row[0]).search(source):
			about.defaults[row[0]] = '""' if row[1] == TYPE_STRING else _zero(row[1])
	return about


func _zero(type: int) -> String:
	return '&""' if type == TYPE_STRING_NAME else _spell(type_convert(null, type))


## A binary or imported file's class and script and, for a scene, its nodes in the text format.
func _ask_file(path: String) -> Dictionary:
	var resource := load(path)
	if resource == null:
		return {error = _errors.take()}
	var script: Script = resource.get_script()
	var about := {
		"class": resource.get_class(), "script": script.resource_path if script else "", "text": ""
	}
	if resource is PackedScene:
		var lines: PackedStringArray = ["[gd_scene format=3]"]
		for node in resource.get_state().get_node_count():
			lines.append_array(_node_lines(resource.get_state(), node))
		about.text = "\n".join(lines)
	elif resource is Animation:
		about.tracks = _track_paths([resource])
	elif resource is AnimationLibrary:
		about.tracks = _track_paths(Array(resource.get_animation_list()).map(resource.get_animation))
	return about


func _track_paths(animations: Array) -> Array:
	var paths := {}
	for animation: Animation in animations:
		for track in animation.get_track_count():
			paths[str(animation.track_get_path(track))] = true
	return paths.keys()


func _node_lines(state: SceneState, node: int) -> PackedStringArray:
	var head := "[node name=" + var_to_str(str(state.get_node_name(node)))
	if state.get_node_type(node):
		head += ' type="%s"' % state.get_node_type(node)
	if node > 0:
		head += " parent=" + var_to_str(str(state.get_node_path(node, true)))
	if state.get_node_groups(node):
		head += " groups=" + var_to_str(state.get_node_groups(node))
	if state.get_node_instance(node):
		head += " instance_placeholder=" + var_to_str(state.get_node_instance(node).resource_path)
	var lines: PackedStringArray = [head + "]"]
	for property in state.get_node_property_count(node):
		var value: Variant = state.get_node_property_value(node, property)
		var text := ""
		if value is Resource and value.resource_path and not "::" in value.resource_path:
			text = "Resource(%s)" % var_to_str(value.resource_path)
		elif value is Object:
			text = 'Imported("%s")' % value.get_class()
		elif value is Array or value is Dictionary or var_to_bytes(value).size() > LONGEST_VALUE:
			text = 'Imported("%s")' % type_string(typeof(value))
		else:
			text = var_to_str(value)
		lines.append(var_to_str(str(state.get_node_property_name(node, property))) + "=" + text)
	return lines


## Builds one object as loading would, to see which properties it then has and what they hold.
func _ask_trial(trial: Dictionary) -> Dictionary:
	var owner: Object = ClassDB.instantiate(trial["class"])
	var object := owner
	if trial.within:
		_release(owner)
		owner = load(trial.within[0]).instantiate()
		object = owner.get_node(trial.within[1])
	var tile_set := TileSet.new()
	for entry: Array in trial.tile_set:
		tile_set.set(entry[0], str_to_var(entry[1]))
	if object is TileSetSource:
		tile_set.add_source(object)
	var result := {unloaded = "", errors = {}, values = {}}
	for entry: Array in trial.values:
		var value: Variant = str_to_var(entry[1])
		var unloaded := _errors.take()
		if unloaded:
			result.unloaded = unloaded
			continue
		object.set(entry[0], value)
		result.errors[entry[0]] = _errors.take()
	result.properties = _properties(object.get_property_list())
	for row: Array in result.properties:
		# An animation's keys and a tile's points are listed as an Array, whatever they are.
		if row[1] == TYPE_ARRAY and object.get(row[0]) != null:
			row[1] = typeof(object.get(row[0]))
	for key: String in trial.asked:
		var value: Variant = object.get(key)
		result.values[key] = "[]" if value is Array or value is Dictionary else _spell(value)
	_release(owner)
	return result
