extends Control
## Leaves the naming to Godot, beside controls that have nameless parts of their own.


func _ready():
	for type in ["RichTextLabel", "OptionButton", "TabContainer", "Tree", "SpinBox", "LineEdit"]:
		add_child(ClassDB.instantiate(type))
	add_child(AcceptDialog.new())


func _physics_process(_delta):
	if Engine.get_physics_frames() % 9 == 0:
		add_child(Button.new())
