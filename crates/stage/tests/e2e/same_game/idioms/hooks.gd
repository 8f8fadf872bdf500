extends Node2D
## Has code that runs whenever somebody reads it, prints it or lists its properties.

static var shared_reads = 0
static var shared:
	get:
		shared_reads += 1
		return 0

var reads = 0
var listings = 0
var item = Item.new()
var lazy:
	get:
		reads += 1
		return reads
var routed:
	get = _get_routed


class Item:
	var printed = 0

	func _to_string():
		printed += 1
		return "item"


class Card:
	extends Control
	var asked = 0

	func _get_tooltip(_at):
		asked += 1
		return ""


func _ready():
	var card = Card.new()
	card.size = Vector2(40, 40)
	add_child(card)


func _physics_process(_delta):
	if Engine.get_physics_frames() % 40 == 0:
		prints("hooks ran:", reads, shared_reads, item.printed, listings)


func _get_routed():
	reads += 100
	return reads


func _get(_property):
	reads += 10000


func _get_property_list():
	listings += 1
	return []


func _to_string():
	reads += 1000000
	return "hooks"
