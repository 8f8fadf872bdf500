extends Node
## Counts on an object's going when its last reference does, also after a signal carried it.

signal dropped(what)


func _physics_process(_delta):
	assert(_drop().get_ref() == null)


func _drop():
	var loot = RefCounted.new()
	dropped.emit(loot)
	dropped.emit([loot])
	dropped.emit({"deep": [loot]})
	dropped.emit(func(): return loot)
	return weakref(loot)
