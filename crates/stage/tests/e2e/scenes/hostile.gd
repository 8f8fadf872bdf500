extends Node3D
## Values and trees that break naive readers.

signal unheard
signal rang

var runs = 0
var loop = []
var ring = {}
var many = range(200000)
var huge = "x9Q/".repeat(6000000)
var faces = "😀🧪".repeat(5000)
var not_a_number = NAN
var gone = Node.new()
var precise = 0.123456789012
var twins = {1: "number", "1": "text"}
var inline: int:
	get:
		runs += 1
		return 7
var named: int:
	get = count_run
var doom: int:
	get:
		$Doomed.free()
		return 1


func _ready() -> void:
	loop.append(loop)
	ring.me = ring
	gone.free()
	add(self, Node.new(), "Doomed")
	add(self, Camera3D.new(), "Lost").position.x = NAN
	add(self, Camera3D.new(), "it's 敵 (1)").position.x = 1
	var crowd = add(self, Node3D.new(), "Crowd")
	for place in 37000:
		crowd.add_child(Marker3D.new())
	var link = self
	for depth in 2000:
		link = add(link, Node3D.new(), "Link")
	add(link, Camera3D.new(), "Deepest").position.x = 2
	add(self, Node.new(), "Mayflies")
	var password = add(self, LineEdit.new(), "Password")
	password.secret = true
	password.text = "hunter2"
	password.add_theme_color_override("font_color", Color.RED)
	rang.connect(count_run)
	rang.connect(func(): pass)
	rang.connect(password.set_text.bind("hunter2"))
	password.text_changed.connect(count_run.unbind(1))


func _physics_process(_delta: float) -> void:
	for mayfly in $Mayflies.get_children():
		mayfly.free()
	$Mayflies.add_child(StaticBody3D.new())


func _get(_property):
	runs += 1


func count_run():
	runs += 1
	return 8


func add(parent, node, node_name):
	node.name = node_name
	parent.add_child(node)
	return node
