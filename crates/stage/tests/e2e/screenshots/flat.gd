extends Node2D


func _ready():
	var walker = body(CharacterBody2D.new(), "Walker", Vector2(200, 100), circle(30))
	walker.velocity = Vector2(400, 0)
	# Its shape is not where its origin is.
	body(Area2D.new(), "Trap", Vector2(900, 100), circle(30)).get_child(0).position.y = 150
	var notch = CollisionPolygon2D.new()
	notch.polygon = [
		Vector2(0, 0), Vector2(60, 0), Vector2(60, 90),
		Vector2(150, 90), Vector2(150, 150), Vector2(0, 150)
	]
	body(StaticBody2D.new(), "Corner", Vector2(100, 300), null).add_child(notch)
	body(StaticBody2D.new(), "Abyss", Vector2(0, 600), WorldBoundaryShape2D.new())
	body(Area2D.new(), "宝箱", Vector2(700, 250), circle(10))
	body(Area2D.new(), "Long".repeat(30), Vector2(500, 250), circle(10))
	add_tiles()
	var hud = CanvasLayer.new()
	add_child(hud)
	var password = LineEdit.new()
	password.name = "Password"
	password.secret = true
	password.text = "hunter2"
	password.position = Vector2(800, 450)
	password.size = Vector2(300, 40)
	hud.add_child(password)


func circle(radius):
	var shape = CircleShape2D.new()
	shape.radius = radius
	return shape


func body(node, title, at, shape):
	node.name = title
	node.position = at
	if shape:
		var holder = CollisionShape2D.new()
		holder.shape = shape
		node.add_child(holder)
	add_child(node)
	return node


# A wedge in the top right of its cell, plain and turned.
func add_tiles():
	var tiles = TileSet.new()
	tiles.tile_size = Vector2i(100, 100)
	tiles.add_physics_layer()
	var atlas = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(16, 16, false, Image.FORMAT_RGB8))
	tiles.add_source(atlas, 0)
	atlas.create_tile(Vector2i.ZERO)
	var data = atlas.get_tile_data(Vector2i.ZERO, 0)
	data.add_collision_polygon(0)
	data.set_collision_polygon_points(0, 0, [Vector2(-30, -50), Vector2(50, -50), Vector2(50, 10)])
	var layer = TileMapLayer.new()
	layer.name = "Tiles"
	layer.tile_set = tiles
	var flags = [0, atlas.TRANSFORM_FLIP_H, atlas.TRANSFORM_TRANSPOSE | atlas.TRANSFORM_FLIP_V]
	for i in 3:
		layer.set_cell(Vector2i(4 + i, 4), 0, Vector2i.ZERO, flags[i])
	add_child(layer)
