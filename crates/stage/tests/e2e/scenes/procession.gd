extends Node2D
## All of it is a known function of the frame. Each tick a walker is born and the oldest is freed.

const LIFE = 24
const CALLERS = 8

var ticks = 0
var held = PackedInt64Array()
var tallies = PackedInt64Array()
var box = RectangleShape2D.new()


class Walker:
	extends Area2D
	var born = 0


func _ready() -> void:
	held.resize(CALLERS)
	tallies.resize(CALLERS)


func _physics_process(_delta: float) -> void:
	ticks += 1
	for caller in CALLERS:
		held[caller] += int(Input.is_key_pressed(KEY_A + caller))
	var newborn = Walker.new()
	newborn.name = "W%d" % ticks
	newborn.born = ticks
	newborn.add_to_group("walkers")
	var shape = CollisionShape2D.new()
	shape.shape = box
	newborn.add_child(shape)
	add_child(newborn)
	for walker in get_children():
		walker.position = Vector2((ticks - walker.born) * 30, walker.born % 10 * 30)
		if ticks - walker.born == LIFE:
			walker.free()


func tally(caller: int) -> Array:
	tallies[caller] += 1
	return [tallies[caller], held[caller], ticks]
