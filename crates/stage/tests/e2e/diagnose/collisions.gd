extends "res://builder.gd"


func _ready():
	var hero = solid(self, "CharacterBody2D", "Hero", {collision_layer = 4})
	sprite(hero, "Picture")
	_areas()
	_shapes()
	_maps()
	var friend = solid(self, "CharacterBody2D", "Friend", {collision_mask = 4})
	friend.add_collision_exception_with(hero)
	var gone = solid(self, "StaticBody2D", "Gone")
	friend.add_collision_exception_with(gone)
	gone.free()
	solid(self, "StaticBody2D", "Ghost", {collision_layer = 0})
	solid(self, "StaticBody2D", "Wall", {position = Vector2(0, 500)})
	heard(solid(self, "RigidBody2D", "Ball", {position = Vector2(0, 480)}))
	solid(self, "RigidBody2D", "Frozen", {position = Vector2(0, 520), freeze = true})
	solid(self, "StaticBody2D", "Ledge", {position = Vector2(0, -15)}, {one_way_collision = true})
	solid(self, "StaticBody3D", "Solid")
	solid(add(self, "SubViewport", "Island"), "StaticBody2D", "Elsewhere")
	solid(self, "StaticBody2D", "Pane", {position = Vector2(5000, 900)})
	var flying = {position = Vector2(0, 900), gravity_scale = 0, linear_velocity = Vector2(6000, 0)}
	solid(self, "RigidBody2D", "Bullet", flying.merged({collision_layer = 0}))
	solid(self, "RigidBody2D", "Swept", flying.merged({collision_layer = 0, continuous_cd = 2}))
	add(self, "RayCast2D", "Short", {position = Vector2(900, 0)})
	sprite(self, "Decoration")


func _area(label, properties = {}, of_shape = {}, parent = self):
	return heard(solid(parent, "Area2D", label, properties.merged({collision_mask = 4}), of_shape))


func _areas():
	_area("Coin", {collision_mask = 5})
	_area("Blind", {collision_mask = 0})
	_area("Lonely", {collision_mask = 64})
	_area("Deaf", {monitoring = false})
	_area("Shy", {monitorable = false, collision_mask = 1, position = Vector2(0, 500)})
	_area("Far", {position = Vector2(100, 0)})
	_area("Corner", {position = Vector2(19, 19)}, {shape = CircleShape2D.new()})
	_area("Asleep", {}, {}, add(self, "Node", "Sleepers", {process_mode = PROCESS_MODE_DISABLED}))
	solid(self, "Area2D", "Unheard", {collision_mask = 4})
	var poller = GDScript.new()
	poller.source_code = "extends Area2D\nfunc ask(): return has_over" + "lapping_bodies()"
	poller.reload()
	solid(self, "Area2D", "Polled", {script = poller, collision_mask = 4})


func _shapes():
	_area("Off", {}, {disabled = true})
	_area("Empty", {}, {shape = null})
	_area("Tiny", {}, {shape = made("RectangleShape2D", {size = Vector2.ZERO})})
	add(self, "StaticBody2D", "Bare")
	var inner = add(add(self, "StaticBody2D", "Nested"), "Node2D", "Inner")
	add(inner, "CollisionShape2D", "NestedShape", {shape = CircleShape2D.new()})
	var coded = add(self, "StaticBody2D", "Coded", {position = Vector2(0, -900)})
	coded.shape_owner_add_shape(coded.create_shape_owner(coded), CircleShape2D.new())
	var ring = heard(add(self, "Area2D", "Ring", {collision_mask = 4}))
	add(ring, "CollisionPolygon2D", "RingShape", {build_mode = 1, polygon = _square(50)})


func _square(half):
	var corners = [Vector2(-1, -1), Vector2(1, -1), Vector2(1, 1), Vector2(-1, 1)]
	return PackedVector2Array(corners.map(func(corner): return corner * half))


func _maps():
	for label in ["Painted", "Unpainted", "Grass", "Rock"]:
		var tiles = TileSet.new()
		var atlas = TileSetAtlasSource.new()
		atlas.texture = ImageTexture.create_from_image(Image.create(32, 16, false, Image.FORMAT_L8))
		tiles.add_source(atlas, 0)
		atlas.create_tile(Vector2i(0, 0))
		atlas.create_tile(Vector2i(1, 0))
		if label != "Painted":
			tiles.add_physics_layer()
		if label in ["Grass", "Rock"]:
			var rock = atlas.get_tile_data(Vector2i(1, 0), 0)
			rock.add_collision_polygon(0)
			rock.set_collision_polygon_points(0, 0, _square(8))
		var map = add(self, "TileMapLayer", label, {tile_set = tiles})
		map.set_cell(Vector2i.ZERO, 0, Vector2i(int(label == "Rock"), 0))
	add(self, "GridMap", "Grid", {mesh_library = MeshLibrary.new()})
	add(self, "CSGBox3D", "Block")
