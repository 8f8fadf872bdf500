## The things of each kind of scene.
extends RefCounted

var _kind: String
var _box := BoxShape3D.new()
var _mesh := BoxMesh.new()
var _rectangle := RectangleShape2D.new()
var _texture := PlaceholderTexture2D.new()


func _init(kind: String) -> void:
	_kind = kind
	_texture.size = _rectangle.size


## A place on the grid, in the scene's own units.
func point(cell: Vector2) -> Variant:
	if _kind == "3d":
		return Vector3(cell.x, 0, -cell.y) * 3.0
	return cell * 90.0


func player() -> Node:
	var body := thing(true)
	body.name = "Player"
	body.position = point(Vector2(0.5, -0.5 if _kind == "3d" else 0.5))
	if _kind != "ui":
		_add(body, Camera3D.new() if _kind == "3d" else Camera2D.new(), "Camera")
	return body


func thing(acts: bool) -> Node:
	var top: Node
	match _kind:
		"3d":
			top = CharacterBody3D.new() if acts else StaticBody3D.new()
			_add(top, CollisionShape3D.new(), "Shape").shape = _box
			_add(top, MeshInstance3D.new(), "Mesh").mesh = _mesh
		"2d":
			top = CharacterBody2D.new() if acts else StaticBody2D.new()
			_add(top, CollisionShape2D.new(), "Shape").shape = _rectangle
			_add(top, Sprite2D.new(), "Sprite").texture = _texture
		_:
			top = Control.new()
			_add(top, Label.new(), "Title").text = "Item"
			_add(top, Button.new() if acts else Panel.new(), "Face").size = Vector2(40, 40)
	return top


func _add(parent: Node, child: Node, child_name: String) -> Node:
	child.name = child_name
	parent.add_child(child)
	return child
