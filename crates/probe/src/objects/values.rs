//! The one reader of engine values. Whatever a value holds, what comes out is bounded, and says where it was shortened.

use crate::engine::declarations;
use crate::engine::properties::Declared;
use crate::engine::scalars::{is_list, text_head};
use crate::index::Index;
use godot::builtin::{AnyDictionary, VariantType as Type};
use godot::prelude::*;
use serde_json::Value;
use stage_model::entry::MORE;
use stage_model::estimate::tenths_of_a_token;
use stage_model::fields;
use stage_model::show::{self, Fields};

const MAX_DEPTH: usize = 6;
/// So many characters are shown even where no room is left.
const SHORTEST_TEXT: usize = 24;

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

struct Reader<'a> {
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

/// The same, unless that is too little room.
pub fn read_whole(index: &Index, value: &Variant, room: usize) -> Option<Value> {
    let mut reader = Reader { index, room: room as isize, within: Vec::new() };
    Some(reader.value(value)).filter(|_| reader.room > 0)
}

impl Reader<'_> {
    fn value(&mut self, value: &Variant) -> Value {
        self.room -= 2;
        match value.get_type() {
            Type::NIL => Value::Null,
            Type::BOOL => value.to::<bool>().into(),
            Type::INT => self.number(value.to::<i64>().into()),
            Type::FLOAT => self.number(float(value.to())),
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
        let (allowance, mut spent) = (self.room * 10, 0);
        let affordable = |(place, character): &(usize, &char)| {
            spent += tenths_of_a_token(**character);
            *place < SHORTEST_TEXT || spent <= allowance
        };
        let limit = text.chars().iter().enumerate().take_while(affordable).count();
        self.room -= spent / 10;
        let (head, length): (String, _) = (text_head(text, limit), text.len());
        if length > limit { format!("{head} ({length} characters)") } else { head }.into()
    }

    fn number(&mut self, number: Value) -> Value {
        self.room -= number.to_string().len() as isize / 3 + isize::from(number.is_f64());
        number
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
            // 1 and "1" are two keys to Godot, and so are two long texts that start alike.
            let key = if fields.contains_key(&key) { format!("{key} (entry {done})") } else { key };
            fields.insert(key, self.value(&value));
        }
        fields
    }

    fn object(&mut self, object: Gd<Object>) -> Value {
        if let Some(id) = self.index.id_of(object.instance_id()) {
            let path = self.index.frame().path(id);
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
            let is_shape = object.is_class("Shape2D") || object.is_class("Shape3D");
            let settings = if file.is_none() || is_shape { telling_settings(&object) } else { Vec::new() };
            let variables = script.as_ref().map(declarations::variables).unwrap_or_default();
            let plain = variables.iter().filter(|variable| !variable.has_getter);
            let count = plain.clone().count() + settings.len();
            let values = plain.map(|variable| (variable.name.to_variant(), object.get(&variable.name))).chain(settings);
            // A variable may be called `type` or `path` too.
            for (name, value) in reader.fields(count, values) {
                summary.insert(if summary.contains_key(&name) { format!("property:{name}") } else { name }, value);
            }
            summary.into()
        })
    }
}

/// The small settings of a resource that differ from their defaults, and a built-in one's size in any case.
fn telling_settings(object: &Gd<Object>) -> Vec<(Variant, Variant)> {
    if !object.is_class("Resource") || object.is_class("Script") {
        return Vec::new();
    }
    let telling = |(setting, default): (&Declared, &Option<u32>)| {
        let name = setting.name.as_str();
        let value = declarations::engine_property(object, name);
        (["size", "radius", "height"].contains(&name) || default.is_some_and(|hash| hash != value.hash_u32()))
            .then(|| (name.to_variant(), declarations::with_enum_name(object, name, value)))
    };
    let class = object.get_class().to_string();
    let (settings, defaults) = (declarations::settings(&class), declarations::default_hashes(&class));
    let is_small = |(setting, _): &(&Declared, _)| (1..Type::OBJECT.ord()).contains(&setting.variant_type.ord());
    settings.iter().zip(defaults.iter()).filter(is_small).filter_map(telling).collect()
}
