extends Node

var health: int = 100
var mood: String = "patrol"
