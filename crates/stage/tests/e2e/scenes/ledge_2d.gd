extends Node2D
## A hero on a ledge of 16-pixel tiles: a wall to the left, a half tile and a fall to the right.

const SOLID = Vector2i(0, 0)
const LEFT_HALF = Vector2i(1, 0)
const ONE_WAY = Vector2i(2, 0)
const GRASS = Vector2i(3, 0)

var hero = CharacterBody2D.new()


func _ready() -> void:
	var tiles = tile_set()
	var ground = add(self, TileMapLayer.new(), "Ground")
	var plants = add(self, TileMapLayer.new(), "Plants")
	var old = add(self, TileMap.new(), "Old")
	for map in [ground, plants, old]:
		map.tile_set = tiles
	for x in range(-3, 3):
		ground.set_cell(Vector2i(x, 1), 0, SOLID)
	ground.set_cell(Vector2i(-3, 0), 0, SOLID)
	ground.set_cell(Vector2i(3, 1), 0, LEFT_HALF)
	ground.set_cell(Vector2i(1, -2), 0, ONE_WAY)
	ground.set_cell(Vector2i(3, 4), 0, SOLID)
	plants.set_cell(Vector2i(2, 0), 0, GRASS)
	old.position = Vector2(1003, 0)
	old.set_cell(0, Vector2i(2, 5), 0, SOLID)
	add(hero, CollisionShape2D.new(), "Shape").shape = RectangleShape2D.new()
	hero.get_child(0).shape.size = Vector2(10, 10)
	hero.position = Vector2(8, 10)
	add(self, hero, "Hero")
	var mesh = NavigationPolygon.new()
	mesh.vertices = [Vector2(0, 0), Vector2(100, 0), Vector2(100, 100), Vector2(0, 100)]
	mesh.add_polygon([0, 1, 2, 3])
	add(self, NavigationRegion2D.new(), "Walkable").navigation_polygon = mesh
	var hud = add(self, CanvasLayer.new(), "Hud")
	for place in 3:
		var button = add(hud, Button.new(), "Button%d" % place)
		button.size = Vector2(40, 40)
		button.position = Vector2(30 * place, 0)


func _physics_process(_delta: float) -> void:
	hero.velocity = Vector2(0, 100)
	hero.move_and_slide()


func tile_set():
	var tiles = TileSet.new()
	var atlas = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(64, 16, false, Image.FORMAT_L8))
	tiles.add_physics_layer()
	tiles.add_source(atlas, 0)
	atlas.create_tile(GRASS)
	for tile in [SOLID, LEFT_HALF, ONE_WAY]:
		atlas.create_tile(tile)
		var data = atlas.get_tile_data(tile, 0)
		var right = 0 if tile == LEFT_HALF else 8
		var corners = [Vector2(-8, -8), Vector2(right, -8), Vector2(right, 8), Vector2(-8, 8)]
		data.add_collision_polygon(0)
		data.set_collision_polygon_points(0, 0, corners)
		data.set_collision_polygon_one_way(0, 0, tile == ONE_WAY)
	return tiles


func add(parent, node, node_name):
	node.name = node_name
	parent.add_child(node)
	return node
