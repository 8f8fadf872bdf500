extends Node3D

var drawn = 0


func _ready():
	RenderingServer.frame_post_draw.connect(func(): drawn += 1)
	RenderingServer.set_default_clear_color(Color.BLACK)
	add_child(Camera3D.new())
	cube(self, "Cube", Vector3(3, 1, -8), Color.GREEN)
	cube(self, "Behind", Vector3(0, 0, 8), Color.GREEN)
	patch(self, "Corner", Rect2(4, 4, 40, 30), Color.RED)
	patch(self, "Hidden", Rect2(100, 4, 40, 30), Color.RED).hide()
	var inset = SubViewportContainer.new()
	inset.stretch = true
	inset.stretch_shrink = 2
	inset.position = Vector2(20, 200)
	inset.size = Vector2(160, 120)
	add_child(inset)
	var viewport = SubViewport.new()
	viewport.own_world_3d = true
	inset.add_child(viewport)
	patch(viewport, "Inner", Rect2(40, 20, 20, 15), Color.BLUE)
	var window = Window.new()
	window.position = Vector2i(300, 240)
	window.size = Vector2i(120, 80)
	add_child(window)
	patch(window, "Popped", Rect2(50, 30, 40, 30), Color.YELLOW)


func patch(parent, title, rect, colour):
	var node = ColorRect.new()
	node.name = title
	node.position = rect.position
	node.size = rect.size
	node.color = colour
	parent.add_child(node)
	return node


func cube(parent, title, at, colour):
	var node = MeshInstance3D.new()
	node.name = title
	node.position = at
	node.mesh = BoxMesh.new()
	node.material_override = StandardMaterial3D.new()
	node.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	node.material_override.albedo_color = colour
	parent.add_child(node)
