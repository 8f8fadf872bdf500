extends "res://builder.gd"

var place = Vector2(0, 20)


func _ready():
	_button("Fine")
	_button("Covered")
	_cover(self, "Film", place)
	_cover(add(self, "CanvasLayer", "Top"), "Overlay", place + Vector2(50, 0))
	_button("Layered")
	_cover(_button("Iconed"), "Icon", Vector2.ZERO)
	var passing = {size = Vector2(40, 40), mouse_filter = Control.MOUSE_FILTER_PASS}
	add(_button("Badged"), "TextureRect", "Badge", passing)
	_button("Ignoring", {mouse_filter = Control.MOUSE_FILTER_IGNORE})
	_button("Muted", {}, add(self, "Control", "Mutes", {mouse_behavior_recursive = 1}))
	_button("Greyed", {disabled = true})
	_button("RightOnly", {button_mask = MOUSE_BUTTON_MASK_RIGHT})
	_button("Tucked", {}, add(self, "Control", "Drawer", {visible = false}))
	_button("Cut", {}, add(self, "Control", "Frame", {size = Vector2(9, 9), clip_contents = true}))
	_button("Away", {position = Vector2(-99, 0)})
	_button("Stopped", {process_mode = PROCESS_MODE_DISABLED})
	heard(add(self, "Control", "Point", {position = Vector2(20, 100)}), "gui_input")
	add(self, "Button", "Unwired", {position = Vector2(50, 100), size = Vector2(40, 40)})
	add(self, "LineEdit", "Field", {position = Vector2(100, 100)})
	heard(solid(self, "Area2D", "Chest", {position = Vector2(50, 200)}), "input_event")
	var unpickable = {position = Vector2(100, 200), input_pickable = false}
	heard(solid(self, "Area2D", "Unpickable", unpickable), "input_event")
	_cover(self, "Backdrop", Vector2(130, 180))
	heard(solid(self, "Area2D", "Buried", {position = Vector2(150, 200)}), "input_event")
	sprite(self, "Picture", {position = Vector2(200, 200)})
	add(self, "AcceptDialog", "Dialog", {position = Vector2i(500, 400)})


func _button(label, properties = {}, parent = self):
	place.x += 50
	var usual = {position = place, size = Vector2(40, 40)}
	return heard(add(parent, "Button", label, properties.merged(usual)), "pressed")


func _cover(parent, label, at):
	add(parent, "ColorRect", label, {position = at, size = Vector2(40, 40), color = Color(0, 0, 0, 0)})
