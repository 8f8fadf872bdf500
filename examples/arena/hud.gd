extends CanvasLayer

const Player := preload("res://player.gd")

@export var player: Player

@onready var _health: ProgressBar = $HUD/Health
@onready var _coins: Label = $HUD/Coins
@onready var _restart: Button = $HUD/Restart


func _on_player_hit(_damage: int) -> void:
	_health.value = player.health


func _on_player_scored(coins: int) -> void:
	_coins.text = "Coins: %d" % coins


func _on_player_died() -> void:
	_restart.show()
	_restart.grab_focus()


func _on_restart_pressed() -> void:
	get_tree().reload_current_scene()
