//! The one reader of engine values. Whatever a value holds, what comes out is bounded, and says where it was shortened.

use crate::index::Index;
use crate::properties::{declared, script_variables};
use godot::builtin::{AnyDictionary, VariantType as Type};
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use serde_json::Value;
use stage_model::entry::MORE;
use stage_model::fields;
use stage_model::show::{self, Fields};
use stage_model::state::{SCALAR_TEXT_CHARS, Scalar};

const MAX_DEPTH: usize = 6;

/// The first characters of a text that may be huge, with an ellipsis if there are more.
pub fn text_head<T: FromIterator<char>>(text: &GString, limit: usize) -> T {
    let chars = text.chars();
    chars.iter().copied().take(limit).chain((chars.len() > limit).then_some('…')).collect()
}

pub fn scalar(value: &Variant) -> Scalar {
    match value.get_type() {
        Type::BOOL => Scalar::Bool(value.to()),
        Type::INT => Scalar::Int(value.to()),
        Type::FLOAT => Scalar::Float(value.to()),
        Type::STRING | Type::STRING_NAME => Scalar::Text(text_head(&value.stringify(), SCALAR_TEXT_CHARS)),
        _ => Scalar::Absent,
    }
}

pub fn is_list(value: &Variant) -> bool {
    value.get_type().ord() >= Type::ARRAY.ord()
}

/// The named parts of a vector, rectangle, transform or colour.
pub fn members(value: &Variant) -> Vec<(&'static str, Variant)> {
    macro_rules! parts {
        ($type:ty: $($name:literal $($field:ident).+),+) => {{
            let value = value.to::<$type>();
            vec![$(($name, value.$($field).+.to_variant())),+]
        }};
    }
    match value.get_type() {
        Type::VECTOR2 => parts!(Vector2: "x" x, "y" y),
        Type::VECTOR2I => parts!(Vector2i: "x" x, "y" y),
        Type::VECTOR3 => parts!(Vector3: "x" x, "y" y, "z" z),
        Type::VECTOR3I => parts!(Vector3i: "x" x, "y" y, "z" z),
        Type::VECTOR4 => parts!(Vector4: "x" x, "y" y, "z" z, "w" w),
        Type::VECTOR4I => parts!(Vector4i: "x" x, "y" y, "z" z, "w" w),
        Type::QUATERNION => parts!(Quaternion: "x" x, "y" y, "z" z, "w" w),
        Type::COLOR => parts!(Color: "r" r, "g" g, "b" b, "a" a),
        Type::PLANE => parts!(Plane: "x" normal.x, "y" normal.y, "z" normal.z, "d" d),
        Type::RECT2 => parts!(Rect2: "position" position, "size" size),
        Type::RECT2I => parts!(Rect2i: "position" position, "size" size),
        Type::AABB => parts!(Aabb: "position" position, "size" size),
        Type::TRANSFORM2D => parts!(Transform2D: "x" a, "y" b, "origin" origin),
        Type::TRANSFORM3D => parts!(Transform3D: "basis" basis, "origin" origin),
        Type::BASIS => {
            ["x", "y", "z"].into_iter().zip(value.to::<Basis>().to_cols().map(|axis| axis.to_variant())).collect()
        }
        Type::PROJECTION => {
            ["x", "y", "z", "w"].into_iter().zip(value.to::<Projection>().cols.map(|axis| axis.to_variant())).collect()
        }
        _ => Vec::new(),
    }
}

/// Most of the engine's floats are single precision, and are shown without the digits that widening made up.
fn float(value: f64) -> Value {
    if f64::from(value as f32) == value { show::single(value as f32) } else { show::number(value) }
}

pub struct Reader<'a> {
    index: &'a Index,
    /// About how many more tokens the value may take.
    room: isize,
    /// The containers and objects that the present value lies in.
    within: Vec<Variant>,
}

/// A value in about `room` tokens at most.
pub fn read(index: &Index, value: &Variant, room: usize) -> Value {
    Reader { index, room: room as isize, within: Vec::new() }.value(value)
}

impl Reader<'_> {
    fn value(&mut self, value: &Variant) -> Value {
        self.room -= 2;
        match value.get_type() {
            Type::NIL => Value::Null,
            Type::BOOL => value.to::<bool>().into(),
            Type::INT => value.to::<i64>().into(),
            Type::FLOAT => {
                self.room -= 3;
                float(value.to())
            }
            Type::STRING | Type::STRING_NAME | Type::NODE_PATH | Type::RID | Type::CALLABLE | Type::SIGNAL => {
                self.text(&value.stringify())
            }
            Type::RECT2 | Type::RECT2I => {
                members(value).iter().flat_map(|(_, part)| members(part)).map(|(_, part)| self.value(&part)).collect()
            }
            Type::AABB | Type::TRANSFORM2D | Type::TRANSFORM3D | Type::BASIS | Type::PROJECTION => {
                Value::Object(members(value).iter().map(|(name, part)| (name.to_string(), self.value(part))).collect())
            }
            Type::OBJECT => match value.try_to::<Gd<Object>>() {
                Ok(object) => self.object(object),
                Err(_) if value.object_id_unchecked().is_some() => "<freed>".into(),
                Err(_) => Value::Null,
            },
            Type::DICTIONARY => self.inside(value, |reader| {
                let dictionary = value.to::<AnyDictionary>();
                reader.fields(dictionary.len(), dictionary.iter_shared()).into()
            }),
            _ if is_list(value) => self.inside(value, |reader| reader.list(value)),
            _ => members(value).iter().map(|(_, part)| self.value(part)).collect(),
        }
    }

    fn text(&mut self, text: &GString) -> Value {
        // Other scripts can take a token and more for each character.
        let is_plain = text.chars().iter().take(64).all(|c| c.is_ascii());
        let (per_token, length) = (if is_plain { 3 } else { 1 }, text.len());
        let limit = (self.room.max(0) as usize * per_token).max(24);
        self.room -= (length.min(limit) / per_token) as isize;
        let head: String = text_head(text, limit);
        if length > limit { format!("{head} ({length} characters)") } else { head }.into()
    }

    fn inside(&mut self, container: &Variant, read: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.within.iter().any(|outer| godot::global::is_same(outer, container)) {
            return "<cycle>".into();
        }
        if self.within.len() >= MAX_DEPTH {
            return MORE.into();
        }
        self.within.push(container.clone());
        let value = read(self);
        self.within.pop();
        value
    }

    fn list(&mut self, list: &Variant) -> Value {
        let size = list.call("size", &[]).to::<i64>();
        let mut items = Vec::new();
        while (items.len() as i64) < size {
            if self.room <= 0 {
                items.push(format!("{MORE} {} more", size - items.len() as i64).into());
                break;
            }
            items.push(self.value(&list.call("get", &[(items.len() as i64).to_variant()])));
        }
        items.into()
    }

    fn fields(&mut self, count: usize, entries: impl Iterator<Item = (Variant, Variant)>) -> Fields {
        let mut fields = Fields::new();
        for (done, (key, value)) in entries.enumerate() {
            if self.room <= 0 {
                fields.insert(MORE.into(), format!("{} more", count - done).into());
                break;
            }
            let key = match self.value(&key) {
                Value::String(key) => key,
                other => other.to_string(),
            };
            fields.insert(key, self.value(&value));
        }
        fields
    }

    fn object(&mut self, object: Gd<Object>) -> Value {
        if let Some(id) = self.index.id_of(object.instance_id()) {
            let path = self.index.frame.path(id);
            self.room -= path.len() as isize / 3;
            return path.into();
        }
        let script = object.get_script();
        let class_name = script.as_ref().map(|script| script.get_global_name()).filter(|name| !name.is_empty());
        let class = class_name.map_or_else(|| object.get_class().to_string(), |name| name.to_string());
        if let Ok(node) = object.clone().try_cast::<Node>() {
            let place = if node.is_inside_tree() { "internal" } else { "not in the tree" };
            return format!("<{class} {}, {place}>", text_head::<String>(&GString::from(&node.get_name()), 40)).into();
        }
        self.inside(&object.to_variant(), |reader| {
            let mut summary = fields! { "type": class };
            let file = object.clone().try_cast::<Resource>().ok().map(|resource| resource.get_path());
            let file = file.filter(|path| !path.is_empty() && !path.contains("::"));
            reader.room -= 4;
            summary.extend(file.as_ref().map(|path| ("path".into(), reader.text(path))));
            let mut names = script.as_ref().map(variables_without_getters).unwrap_or_default();
            if file.is_none() || object.is_class("Shape2D") || object.is_class("Shape3D") {
                names.extend(telling_properties(&object));
            }
            summary.extend(reader.fields(names.len(), names.iter().map(|name| (name.to_variant(), object.get(name)))));
            summary.into()
        })
    }
}

fn variables_without_getters(script: &Gd<Script>) -> Vec<String> {
    script_variables(script).into_iter().filter(|variable| !variable.has_getter).map(|variable| variable.name).collect()
}

/// The small stored properties of a resource that differ from their defaults; for a shape, its size in any case.
fn telling_properties(object: &Gd<Object>) -> Vec<String> {
    let class = StringName::from(&object.get_class());
    let properties = declared(ClassDb::singleton().class_get_property_list(&class)).into_iter();
    let small = properties.filter(|property| {
        property.is(PropertyUsageFlags::STORAGE) && (1..Type::OBJECT.ord()).contains(&property.variant_type.ord())
    });
    let telling = |name: &String| {
        ["size", "radius", "height"].contains(&name.as_str())
            || (object.is_class("Resource") && !object.is_class("Script") && differs_from_default(object, name))
    };
    small.map(|property| property.name).filter(telling).collect()
}

pub fn differs_from_default(object: &Gd<Object>, name: &str) -> bool {
    let (value, default) = (
        object.get(name),
        ClassDb::singleton().class_get_property_default_value(&StringName::from(&object.get_class()), name),
    );
    let is_null = |value: &Variant| matches!(value.get_type(), Type::NIL | Type::OBJECT) && !value.booleanize();
    value != default && !(is_null(&value) && is_null(&default))
}
