extends "res://builder.gd"

const HERE = Vector2(50, 50)


func _ready():
	_inherited()
	_flat()
	_solid()


func _inherited():
	var faults = {
		Hidden = {visible = false},
		Faded = {modulate = Color(1, 1, 1, 0)},
		Squashed = {scale = Vector2(0, 1)},
		Lost = {position = Vector2(NAN, 0)},
	}
	for label in faults:
		var holder = add(self, "Node2D", label, faults[label])
		sprite(holder, "Child", {position = HERE})
		sprite(holder, "Loose", {top_level = true, position = HERE})
		sprite(add(holder, "Node", "Gap"), "Free", {position = HERE})
	sprite(add(self, "CanvasLayer", "Menu", {visible = false}), "Child")
	sprite(add(self, "SubViewport", "Still", {render_target_update_mode = 0}), "Child")
	var frame = add(self, "Control", "Frame", {size = Vector2(10, 10), clip_contents = true})
	sprite(frame, "Child", {position = HERE})


func _flat():
	sprite(self, "Seen")
	add(self, "Sprite2D", "Blank")
	add(self, "Label", "Mute")
	sprite(self, "Pale", {self_modulate = Color(1, 1, 1, 0)})
	add(self, "ColorRect", "Flat")
	sprite(self, "Unlayered", {visibility_layer = 0})
	sprite(self, "Away", {position = Vector2(-50, 0)})
	add(self, "Node2D", "Nothing")
	var partly = add(self, "Node2D", "Partly")
	sprite(partly, "Figure", {visible = false})
	add(partly, "Label", "Tag", {text = "Name"})
	sprite(self, "Under", {position = Vector2(150, 50)})
	sprite(self, "Raised", {position = Vector2(150, 50), z_index = 1})
	add(self, "ColorRect", "Lid", {position = Vector2(100, 0), size = Vector2(100, 100)})
	sprite(self, "Over", {position = Vector2(150, 50)})
	sprite(self, "Veiled", {position = Vector2(250, 50)})
	var veil = {position = Vector2(200, 0), size = Vector2(100, 100), color = Color(0, 0, 0, 0.5)}
	add(self, "ColorRect", "Veil", veil)


func _box(label, properties = {}, parent = self):
	var usual = {mesh = BoxMesh.new(), position = Vector3(0, 0, -10)}
	return add(parent, "MeshInstance3D", label, properties.merged(usual))


func _solid():
	add(self, "Camera3D", "Eye", {far = 100, cull_mask = 1})
	_box("Mesh", {}, solid(self, "StaticBody3D", "Crate", {position = Vector3(0, -3, 0)}))
	_box("HollowMesh", {mesh = null}, add(self, "Node3D", "Hollow"))
	var glass = made("StandardMaterial3D", {transparency = 1, albedo_color = Color(1, 1, 1, 0)})
	_box("Glass", {material_override = glass})
	_box("Shadow", {cast_shadow = 3})
	_box("Culled", {layers = 2})
	_box("Behind", {position = Vector3(0, 0, 10)})
	_box("Distant", {position = Vector3(0, 0, -200)})
	_box("Ranged", {visibility_range_end = 5})
	_box("Walled", {position = Vector3(6, 0, -12)})
	var wall = solid(self, "StaticBody3D", "Wall", {position = Vector3(2, 0, -4)})
	_box("Mesh", {position = Vector3.ZERO}, wall)
	_box("Fenced", {position = Vector3(-6, 0, -12)})
	solid(self, "StaticBody3D", "Fence", {position = Vector3(-2, 0, -4)})
	_box("Unfilmed", {}, add(self, "SubViewport", "Dark", {own_world_3d = true}))
