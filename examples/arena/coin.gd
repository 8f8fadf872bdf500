extends Area3D

const Player := preload("res://player.gd")


func _on_body_entered(body: Node3D) -> void:
	var player := body as Player
	if player != null:
		player.collect_coin()
		queue_free()
