extends SceneTree
## Writes the hash of each property's value in a new node of each class.


func _init() -> void:
	var defaults: Dictionary = {}
	for type: String in ClassDB.get_inheriters_from_class("Node") + PackedStringArray(["Node"]):
		if ClassDB.can_instantiate(type) and ClassDB.class_get_api_type(type) == ClassDB.API_CORE:
			defaults[type] = _hashes(type)
	var file: FileAccess = FileAccess.open("res://defaults.json", FileAccess.WRITE)
	file.store_string(JSON.stringify(defaults))
	file.close()
	quit()


func _hashes(type: String) -> Dictionary:
	var node: Node = ClassDB.instantiate(type)
	var hashes: Dictionary = {}
	for property: Dictionary in ClassDB.class_get_property_list(type):
		if property.usage & PROPERTY_USAGE_STORAGE and property.usage & PROPERTY_USAGE_EDITOR:
			var value: Variant = ClassDB.class_get_property(node, property.name)
			hashes[property.name] = 0 if value == null else hash(value)
	node.free()
	return hashes
