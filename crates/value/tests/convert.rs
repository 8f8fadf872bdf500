use serde_json::{Value as Json, json};
use stage_value::{Kind, Object, Type, Value, convert, parse};

fn hinted(kind: Kind, hint: i64, hint_string: &str) -> Type {
    Type::from_property(kind as i64, hint, hint_string, "")
}

/// Each spelling must give `expected`, also when a client sends it as a string, and that text must read back.
#[track_caller]
fn reads(declared: &Type, spellings: Json, expected: &str) {
    for given in spellings.as_array().unwrap() {
        let value = convert(given, declared).unwrap_or_else(|error| panic!("{given}: {error}"));
        assert_eq!(format!("{value:#}"), expected, "{given}");
        if !given.is_string() {
            assert_eq!(convert(&given.to_string().into(), declared).unwrap(), value, "{given} as a string");
        }
        assert_eq!(parse(&value.to_string()).unwrap().to_string(), value.to_string());
    }
}

#[track_caller]
fn refuses(declared: &Type, spellings: Json, cause: &str) {
    for given in spellings.as_array().unwrap() {
        let error = convert(given, declared).expect_err(&given.to_string());
        assert!(error.0.contains(cause), "{given}: {error}");
    }
}

#[test]
fn scalars_and_text() {
    reads(&Type::of(Kind::Int), json!([3, 3.0, " 3 "]), "3");
    refuses(&Type::of(Kind::Int), json!([3.5, "3.5", true, null, "x", 1e30, u64::MAX]), "expected int");
    reads(&Type::of(Kind::Float), json!([2, "2"]), "2.0");
    reads(&Type::of(Kind::Float), json!([1e-7]), "1e-07");
    reads(&Type::of(Kind::Float), json!(["-INF", "inf_neg"]), "-inf");
    reads(&Type::of(Kind::Bool), json!([true, 1]), "true");
    reads(&Type::of(Kind::String), json!(["42", 42]), "\"42\"");
    reads(&Type::of(Kind::String), json!(["null"]), "\"null\"");
    reads(&Type::of(Kind::String), json!(["a\"\n[node]\\"]), r#""a\"\n[node]\\""#);
    refuses(&Type::of(Kind::String), json!(["a\0b"]), "NUL");
    reads(&Type::of(Kind::StringName), json!(["run", "&\"run\""]), "&\"run\"");
    reads(&Type::of(Kind::NodePath), json!(["../A", "^\"../A\"", "NodePath(\"../A\")"]), "NodePath(\"../A\")");
}

#[test]
fn vectors_matrices_and_colours() {
    let vector = Type::of(Kind::Vector3);
    let spellings =
        json!([[0, 1, 0], {"z": 0, "y": 1, "x": 0}, "Vector3(0,1,0)", "Vector3i(0,1,0)", "(0, 1, 0)", "Vector3.UP"]);
    reads(&vector, spellings, "Vector3(0, 1, 0)");
    refuses(
        &vector,
        json!([[1, 2], {"x": 1, "y": 2}, {"x": 1, "y": 2, "z": 3, "w": 4}, "Vector2(1, 2)", 1]),
        "Vector3",
    );
    refuses(&Type::of(Kind::Vector2i), json!([[1.5, 2]]), "expected int");
    reads(&Type::of(Kind::Rect2), json!([[1, 2, 3, 4], {"position": [1, 2], "size": [3, 4]}]), "Rect2(1, 2, 3, 4)");
    let axes = json!([[[1, 2, 3], [4, 5, 6], [7, 8, 9], [0, 0, 1]], {"basis": [[1, 2, 3], [4, 5, 6], [7, 8, 9]], "origin": [0, 0, 1]}]);
    reads(&Type::of(Kind::Transform3D), axes, "Transform3D(1, 4, 7, 2, 5, 8, 3, 6, 9, 0, 0, 1)");
    let green =
        json!(["green", "Color.GREEN", "#0f0", "00ff00ff", [0, 1, 0], {"r": 0, "g": 1, "b": 0}, "Color(0, 1, 0)"]);
    reads(&Type::of(Kind::Color), green, "Color(0, 1, 0, 1)");
    reads(&Type::of(Kind::Color), json!(["333333"]), "Color(0.2, 0.2, 0.2, 1)");
    refuses(&Type::of(Kind::Color), json!(["gren", 5, "255"]), "Color");
}

#[test]
fn enums_flags_and_layers() {
    let mode = hinted(Kind::Int, 2, "Inherit,Paused,When Paused:5,Always");
    reads(&mode, json!([5, "When Paused", "when_paused", "Node.PROCESS_MODE_WHEN_PAUSED"]), "5");
    reads(&mode, json!(["Always"]), "6");
    refuses(&mode, json!(["Alwys"]), "Did you mean Always?");
    refuses(&mode, json!([2]), "Inherit (0)");
    reads(&hinted(Kind::Int, 6, "Fire,Water,Air:16"), json!([17, "Fire|Air", ["fire", "air"]]), "17");
    reads(&hinted(Kind::Int, 11, ""), json!([5, [1, 3]]), "5");
    refuses(&hinted(Kind::String, 2, "easy,hard"), json!(["hrd"]), "Did you mean hard?");
    reads(&hinted(Kind::String, 2, "easy,hard"), json!([""]), "\"\"");
}

#[test]
fn containers() {
    for declared in [hinted(Kind::Array, 23, "3:"), hinted(Kind::Array, 31, "float")] {
        reads(&declared, json!([[1, "2"]]), "Array[float]([1.0, 2.0])");
        refuses(&declared, json!([[1, "x"]]), "at [1]");
    }
    let by_enum = hinted(Kind::Dictionary, 23, "2/2:A:0,B:5;5:");
    reads(&by_enum, json!([{"B": [1, 2]}, "{5: Vector2(1, 2)}"]), "Dictionary[int, Vector2]({5: Vector2(1, 2)})");
    let points = json!([[[1, 2], [3, 4]], [1, 2, 3, 4], "PackedVector2Array([Vector2(1, 2), Vector2(3, 4)])"]);
    reads(&Type::of(Kind::PackedVector2Array), points, "PackedVector2Array(1, 2, 3, 4)");
    refuses(&Type::of(Kind::PackedByteArray), json!([[256]]), "0 to 255");
    refuses(&Type::of(Kind::Array), json!(["[".repeat(100_000)]), "nested more than");
}

#[test]
fn any_variant() {
    reads(&Type::Any, json!([42, "42"]), "42");
    reads(&Type::Any, json!(["\"42\""]), "\"42\"");
    reads(&Type::Any, json!([["42", "Vector2(1, 2)", {"a": null}]]), "[\"42\", Vector2(1, 2), {\"a\": null}]");
    for text in ["hello", "nan", "f(1)", "Color", "1; 2", "(1)", "res://a.png"] {
        assert_eq!(convert(&text.into(), &Type::Any), Ok(Value::String(text.into())));
    }
}

#[test]
fn objects_are_left_to_the_caller() {
    let (shape, target) = (hinted(Kind::Object, 17, "Shape3D"), hinted(Kind::Object, 34, "Node3D"));
    let object = |given: Json, declared| match convert(&given, declared).unwrap() {
        Value::Object { object, .. } => object,
        other => panic!("{other}"),
    };
    reads(&shape, json!([null]), "null");
    assert_eq!(object(json!("uid://abc"), &shape), Object::Path("uid://abc".into()));
    assert_eq!(object(json!("Player"), &target), Object::Node("Player".into()));
    let properties = json!({"size": [1, 2, 3]}).as_object().unwrap().clone();
    let inline = Object::Inline { class: "BoxShape3D".into(), properties };
    assert_eq!(object(json!(r#"{"type": "BoxShape3D", "size": [1, 2, 3]}"#), &shape), inline);
    refuses(&shape, json!(["box.tres", {"size": 1}, 3]), "res://");
    refuses(&target, json!(["res://a.tscn"]), "node's path");
    assert!(!convert(&json!([]), &hinted(Kind::Array, 23, "24/34:Node3D")).unwrap().is_plain());
}

#[test]
fn any_text_and_any_number_survive_printing() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces =
        ["\"", "\\", "\n", "\r", "é", "😀", "[", ")", "{", ":", ",", ";", "u", "1", "Vector2(", "Array[", "&", "e"];
    for _ in 0..5000 {
        let text: String = (0..random.usize(..10)).map(|_| random.choice(pieces).unwrap()).collect();
        for ordinal in 0..39 {
            if let Ok(value) = convert(&text.as_str().into(), &Type::from_property(ordinal, 0, "", "")) {
                assert!(!value.is_plain() || parse(&value.to_string()).as_ref() == Ok(&value), "{text:?} as {ordinal}");
            }
        }
        let number = f64::from_bits(random.u64(..));
        assert!(number.is_nan() || parse(&Value::Float(number).to_string()) == Ok(Value::Float(number)));
    }
}

#[test]
fn bytes_may_be_in_base64() {
    let bytes = Type::of(Kind::PackedByteArray);
    reads(&bytes, json!(["PackedByteArray(\"BAAB\")", [4, 0, 1]]), "PackedByteArray(4, 0, 1)");
    reads(&Type::Any, json!([{"data": "PackedByteArray(\"BAAB\")"}]), "{\"data\": PackedByteArray(4, 0, 1)}");
    refuses(&bytes, json!(["PackedByteArray(\"B?\")"]), "base64");
}

#[test]
fn free_text_is_a_value_only_if_it_is_exactly_a_literal() {
    let free = |text: &str| convert(&text.into(), &Type::Any).unwrap();
    let near_numbers = ["007", "+7", " 7", "7\n", "7.", ".5", "-", "1e999", "Infinity", "123456789012345678901"];
    let near_others = ["nil", "[007]", "[1,]", "[(1)]", "\"a\" ; b", r#""C:\dir""#, "Vector2(1, 2) ; b"];
    for text in near_numbers.into_iter().chain(near_others) {
        assert_eq!(free(text), Value::String(text.into()));
    }
    for text in ["7", "true", "Vector2(1, 2)", "\"7\""] {
        assert_ne!(free(text), Value::String(text.into()));
        assert_eq!(free(&json!(text).to_string()), Value::String(text.into()));
    }
    reads(&Type::Any, json!(["-0.50", "-5e-1"]), "-0.5");
    reads(&Type::Any, json!(["Vector2(.5, 1.)"]), "Vector2(0.5, 1)");
    reads(&Type::of(Kind::Int), json!(["007"]), "7");
}

#[test]
fn every_64_bit_integer_converts_exactly() {
    let mut random = fastrand::Rng::with_seed(11);
    let numbers = [76561198012345679, i64::MIN, i64::MAX].into_iter().chain((0..200).map(|_| random.i64(..)));
    for number in numbers {
        for declared in [Type::Any, Type::of(Kind::Int), hinted(Kind::Int, 6, "A,B")] {
            reads(&declared, json!([number]), &number.to_string());
        }
        reads(&Type::of(Kind::PackedInt64Array), json!([[number]]), &format!("PackedInt64Array({number})"));
        reads(&Type::Any, json!([{"id": [number]}]), &format!("{{\"id\": [{number}]}}"));
    }
    refuses(&Type::of(Kind::Int), json!(["76561198012345679.0", "9223372036854775808"]), "expected int");
}
