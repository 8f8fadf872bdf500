extends Node3D


func _ready():
	body(StaticBody3D.new(), "Floor", Vector3(0, -0.5, 0), box(Vector3(16, 1, 16)))
	body(StaticBody3D.new(), "Roof", Vector3(0, 5.5, 0), box(Vector3(16, 1, 16)))
	body(CharacterBody3D.new(), "Hero", Vector3(0, 1, 0), CapsuleShape3D.new())
	var pillar = box(Vector3(2, 5, 2))
	body(StaticBody3D.new(), "Pillar", Vector3(5, 2.5, 0), pillar)
	var mesh = BoxMesh.new()
	mesh.size = pillar.size
	body(StaticBody3D.new(), "Column", Vector3(-5, 2.5, 0), mesh.create_trimesh_shape())
	var crate = CSGBox3D.new()
	crate.name = "Crate"
	crate.size = Vector3(2, 2, 2)
	crate.position = Vector3(0, 1, -5)
	crate.use_collision = true
	add_child(crate)
	var grid = GridMap.new()
	grid.name = "Grid"
	grid.mesh_library = MeshLibrary.new()
	grid.mesh_library.create_item(0)
	grid.mesh_library.set_item_shapes(0, [box(Vector3(2, 2, 2)), Transform3D()])
	grid.set_cell_item(Vector3i(2, 1, 2), 0)
	add_child(grid)


func box(size):
	var shape = BoxShape3D.new()
	shape.size = size
	return shape


func body(node, title, at, shape):
	var holder = CollisionShape3D.new()
	holder.shape = shape
	node.name = title
	node.position = at
	node.add_child(holder)
	add_child(node)
