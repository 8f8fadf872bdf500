extends Node3D
## A hero on a floor against a wall, a crate, a zone, a grid map, two islands of navigation and a
## second world.

var hero: CharacterBody3D
## The engine's own ray, cast during the tick so that it works with a physics thread.
var sighted: Dictionary


func _ready() -> void:
	body(self, StaticBody3D.new(), "Floor", Vector3(0, -0.5, -40), Vector3(20, 1, 100))
	body(self, StaticBody3D.new(), "Wall", Vector3(2, 1, 0), Vector3(1, 2, 4)).collision_layer = 3
	body(self, StaticBody3D.new(), "Target", Vector3(6, 1, 0), Vector3.ONE).add_to_group("goals")
	body(self, RigidBody3D.new(), "Crate", Vector3(-4, 0.6, 0), Vector3.ONE)
	body(self, Area3D.new(), "Zone", Vector3(-1, 1.5, 0), Vector3(6, 2, 2))
	hero = body(self, CharacterBody3D.new(), "Hero", Vector3(0.9, 0, 0), Vector3(1, 2, 1))
	hero.get_child(0).position.y = 1
	hero.collision_mask = 3
	var ray = add(hero, RayCast3D.new(), "Feeler")
	ray.position.y = 1
	ray.target_position = Vector3(5, 0, 0)
	lay_grid()
	lay_navigation()
	var viewport = SubViewport.new()
	viewport.own_world_3d = true
	add(self, viewport, "Elsewhere")
	body(viewport, StaticBody3D.new(), "Ghost", Vector3(-2, 1, 0), Vector3.ONE)
	body(viewport, StaticBody3D.new(), "Veil", Vector3(4, 1, 0), Vector3.ONE)


func _physics_process(_delta: float) -> void:
	hero.velocity = Vector3(2, -2, 0)
	hero.move_and_slide()
	var ray = PhysicsRayQueryParameters3D.create(Vector3(-8, 5, 1), Vector3(5, -1, 0.5))
	ray.collision_mask = 2
	sighted = get_world_3d().direct_space_state.intersect_ray(ray)


func lay_grid() -> void:
	var grid = GridMap.new()
	var shape = BoxShape3D.new()
	shape.size = Vector3(2, 2, 2)
	grid.mesh_library = MeshLibrary.new()
	grid.mesh_library.create_item(0)
	grid.mesh_library.set_item_name(0, "Block")
	grid.mesh_library.set_item_mesh(0, BoxMesh.new())
	grid.mesh_library.set_item_shapes(0, [shape, Transform3D()])
	grid.mesh_library.create_item(1)
	grid.mesh_library.set_item_shapes(1, [shape, Transform3D().translated(Vector3(0, -1.9, 0))])
	grid.set_cell_item(Vector3i(-1, 0, 1), 1)
	grid.position = Vector3(100, 0, 0)
	for x in 4:
		grid.set_cell_item(Vector3i(x, -1, 0), 0)
	grid.set_cell_item(Vector3i(0, 0, 0), 0)
	add(self, grid, "Grid")


func lay_navigation() -> void:
	var mesh = NavigationMesh.new()
	var corners = []
	for point in [[0, 0], [10, 0], [10, 2], [0, 2], [8, 2], [10, 10], [8, 10]]:
		corners.append(Vector3(point[0], 0, point[1]))
	for point in [[20, 8], [24, 8], [24, 10], [20, 10]]:
		corners.append(Vector3(point[0], 0, point[1]))
	mesh.vertices = corners
	for polygon in [[0, 1, 2, 4, 3], [4, 2, 5, 6], [7, 8, 9, 10]]:
		mesh.add_polygon(polygon)
	add(self, NavigationRegion3D.new(), "Walkable").navigation_mesh = mesh


func add(parent, node, node_name):
	node.name = node_name
	parent.add_child(node)
	return node


func body(parent, node, node_name, at, size):
	var shape = add(node, CollisionShape3D.new(), "Shape")
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	node.position = at
	return add(parent, node, node_name)


func path_length(from, to):
	var path = NavigationServer3D.map_get_path(get_world_3d().navigation_map, from, to, true)
	var length = 0.0
	for leg in path.size() - 1:
		length += path[leg].distance_to(path[leg + 1])
	return length
