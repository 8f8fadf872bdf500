extends Node

var picture = PlaceholderTexture2D.new()
var dice = RandomNumberGenerator.new()


func _init():
	picture.size = Vector2(20, 20)
	dice.seed = 1


func add(parent, type, label, properties = {}):
	var node = made(type, properties)
	node.name = label
	parent.add_child(node)
	return node


func made(type, properties):
	var object = ClassDB.instantiate(type)
	for property in properties:
		object.set(property, properties[property])
	return object


## A body or area with one shape: a box of 20 pixels, or of one metre.
func solid(parent, type, label, properties = {}, of_shape = {}):
	var node = add(parent, type, label, properties)
	var shape = RectangleShape2D.new() if node is Node2D else BoxShape3D.new()
	add(node, "CollisionShape" + type.right(2), label + "Shape", of_shape.merged({shape = shape}))
	return node


func sprite(parent, label, properties = {}):
	return add(parent, "Sprite2D", label, properties.merged({texture = picture}))


func heard(node, event = "body_entered"):
	node.connect(event, func(_a = null, _b = null, _c = null): pass)
	return node


func chance(share):
	return dice.randf() < share


func any_of(choices):
	return choices[dice.randi() % choices.size()]
