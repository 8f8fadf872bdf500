extends Control
## Connects only what has no connection yet, and clears all of a signal's.

signal bought(price)

var button = Button.new()
var spent = 0


func _ready():
	add_child(button)


func _physics_process(_delta):
	if not button.pressed.has_connections():
		button.pressed.connect(func(): bought.emit(3))
	if bought.get_connections().is_empty():
		bought.connect(func(price): spent += price)
	button.pressed.emit()
	if Engine.get_physics_frames() % 7 == 0:
		for connection in bought.get_connections():
			bought.disconnect(connection.callable)
