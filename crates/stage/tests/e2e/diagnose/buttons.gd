extends "res://builder.gd"

var recipes = []
var pressed = {}
var buttons = []


func _ready():
	var layers = [self, self, self]
	for layer in [-1, 2]:
		layers.append(add(self, "CanvasLayer", "Layer%d" % layer, {layer = layer}))
	for index in BUTTONS:
		var place = Vector2(index % 15, index / 15) * 60 + Vector2(10, 10)
		var recipe = []
		if chance(0.3):
			_cover(any_of(layers), "Before%d" % index, place, recipe)
		var of_holder = {
			position = place,
			size = any_of([Vector2(40, 40), Vector2(40, 40), Vector2(5, 5)]),
			clip_contents = chance(0.3),
			visible = chance(0.95),
			mouse_filter = any_of([0, 1, 2]),
			mouse_behavior_recursive = 1 if chance(0.1) else 0,
			process_mode = PROCESS_MODE_DISABLED if chance(0.07) else PROCESS_MODE_INHERIT,
			modulate = Color(1, 1, 1, any_of([0, 1])),
		}
		var holder = add(any_of(layers), "Control", "Holder%d" % index, of_holder)
		var of_button = {
			size = Vector2(40, 40),
			disabled = chance(0.07),
			mouse_filter = any_of([0, 0, 0, 0, 0, 0, 1, 1, 1, 2]),
			mouse_behavior_recursive = 2 if chance(0.3) else 0,
			button_mask = 2 if chance(0.05) else 1,
			z_index = any_of([0, 5]),
			rotation = any_of([0, 0.2]),
		}
		if chance(0.1):
			of_button.merge({top_level = true, position = place})
		var button = add(holder, "Button", "Button%d" % index, of_button)
		button.pressed.connect(func(): pressed[index] = true)
		if chance(0.25):
			_cover(button, "Inside%d" % index, Vector2.ZERO, recipe)
		if chance(0.3):
			_cover(any_of(layers), "After%d" % index, place, recipe)
		buttons.append(button)
		recipes.append(JSON.stringify([holder.get_parent().name, of_holder, of_button, recipe]))


func _cover(parent, label, place, recipe):
	var properties = {
		position = place,
		size = any_of([Vector2(40, 40), Vector2(40, 40), Vector2(8, 8)]),
		mouse_filter = any_of([0, 1, 2]),
		visible = chance(0.8),
		z_index = any_of([-5, 0, 9]),
		process_mode = PROCESS_MODE_DISABLED if chance(0.2) else PROCESS_MODE_INHERIT,
	}
	add(parent, "ColorRect", label, properties)
	recipe.append([parent.name, label, properties])


func middles():
	return buttons.map(_middle_of)


func _middle_of(button):
	var middle = button.get_global_transform_with_canvas() * Vector2(20, 20)
	return [middle.x, middle.y]
