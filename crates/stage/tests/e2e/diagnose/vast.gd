extends "res://builder.gd"


func _ready():
	heard(add(self, "Button", "Start", {size = Vector2(40, 40)}), "pressed")
	var panel = _nest(self, "Control", "Panel")
	for film in 50:
		add(panel, "ColorRect", "Film%d" % film, {size = Vector2(40, 40), color = Color(0, 0, 0, 0)})
	var link = _nest(add(self, "Node2D", "Chain", {modulate = Color(1, 1, 1, 0)}), "Node2D", "Link")
	for picture_number in 60:
		sprite(link, "Picture%d" % picture_number)
	var coins = add(self, "Node2D", "Coins")
	for coin in 3000:
		var mode = PROCESS_MODE_DISABLED if coin % 2 else PROCESS_MODE_INHERIT
		var settings = {position = Vector2(coin * 30, 99), collision_mask = 4, process_mode = mode}
		heard(solid(coins, "Area2D", "Coin%d" % coin, settings))


func _nest(parent, type, label):
	for level in 600:
		parent = add(parent, type, label + str(level))
	return parent
