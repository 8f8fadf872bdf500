//! Connections between nodes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use stage_value::{Type, Value, quote};

use super::SceneOp;
use crate::edit::editor::{SceneEditor, Target};
use crate::edit::op::{Argument, op, typed};
use crate::node_path;
use crate::scene::{Scene, connection_fields};
use crate::text::{Section, SectionId};

const PERSIST: i64 = 2;
const APPEND_SOURCE: i64 = 16;

op! {
    name: "signal_connect",
    usage: "from signal to method",
    struct SignalConnect {
        from: String,
        signal: String,
        to: String,
        method: String,
        binds: Option<Vec<Value>>,
        unbinds: Option<i64>,
        flags: Option<ConnectFlags>,
    }
}

impl SceneOp for SignalConnect {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let (from, signal) = (editor.find(&self.from)?, self.signal);
        let (to, method) = (editor.find(&self.to)?, self.method);
        let flags = self.flags.map_or(0, |ConnectFlags(bits)| bits) | PERSIST;
        let unbinds = usize::try_from(self.unbinds.unwrap_or(0)).context("`unbinds` cannot be negative")?;
        let binds = self.binds.unwrap_or_default();
        ensure!(unbinds == 0 || binds.is_empty(), "give `binds` or `unbinds`, not both");

        let sent = editor.node_schema(&from)?.member("signal", &signal)?;
        let taken = editor
            .node_schema(&to)?
            .member("method", &method)
            .with_context(|| format!("`{to}` needs the method first"))?;
        if let Some(((_, sent), (least, most))) = sent.zip(taken) {
            let kept = sent
                .checked_sub(unbinds)
                .with_context(|| format!("`{signal}` has only {sent} argument(s) to unbind"))?;
            let passed = kept + binds.len() + usize::from(flags & APPEND_SOURCE != 0);
            let fits = (least..=most).contains(&passed);
            ensure!(
                fits,
                "`{method}` takes {least} argument(s) and would get {passed}; change it, or give `binds` or `unbinds`"
            );
        }

        let mut head = format!(
            "[connection signal={} from={} to={} method={}",
            quote(&signal),
            quote(&from),
            quote(&to),
            quote(&method)
        );
        head.extend((flags != PERSIST).then(|| format!(" flags={flags}")));
        head.extend((unbinds > 0).then(|| format!(" unbinds={unbinds}")));
        if !binds.is_empty() {
            head += &format!(" binds= {:#}", editor.materialize(&Target::Node(from.clone()), Value::array(binds))?);
        }
        head.push(']');
        let twin = editor
            .connections(&from, &signal)?
            .into_iter()
            .find(|(.., other)| other.to == to && other.method == method);
        match twin {
            Some((scene, ..)) if scene.path != editor.scene.path => {
                bail!("{} already makes this connection", scene.path)
            }
            Some((_, id, _)) => {
                let section = &editor.scene.doc[id];
                editor.scene.doc.replace(id, &section.text().replacen(section.head(), &head, 1))
            }
            None => {
                editor.make_editable(&from)?;
                editor.make_editable(&to)?;
                editor.scene.insert(editor.connection_position(&from, &signal), &head).map(drop)
            }
        }
    }
}

op! {
    name: "signal_disconnect",
    usage: "from signal to method",
    struct SignalDisconnect {
        from: String,
        signal: String,
        to: Option<String>,
        method: Option<String>,
    }
}

impl SceneOp for SignalDisconnect {
    fn apply(self, editor: &mut SceneEditor) -> Result<()> {
        let (from, signal, method) = (editor.find(&self.from)?, self.signal, self.method);
        let to = self.to.map(|to| editor.find(&to)).transpose()?;
        let all = editor.connections(&from, &signal)?;
        let is_meant = |other: &Connection| {
            to.as_ref().is_none_or(|to| *to == other.to) && method.as_ref().is_none_or(|method| *method == other.method)
        };
        let meant: Vec<_> = all.iter().filter(|(.., other)| is_meant(other)).collect();
        if let Some((scene, ..)) = meant.iter().find(|(scene, ..)| scene.path != editor.scene.path) {
            bail!("{} makes this connection; disconnect it there", scene.path);
        }
        if meant.is_empty() {
            editor.node_schema(&from)?.member("signal", &signal)?;
            let ends: Vec<String> =
                all.iter().take(8).map(|(.., other)| format!("{}:{}", other.to, other.method)).collect();
            bail!("there is no such connection; `{signal}` of `{from}` goes to [{}]", ends.join(", "));
        }
        let (ids, ends): (Vec<SectionId>, Vec<String>) =
            meant.iter().map(|(_, id, other)| (*id, other.to.clone())).unzip();
        ends.iter().chain([&from]).for_each(|end| editor.recheck_editable(end));
        editor.remove_sections(ids)
    }
}

struct ConnectFlags(i64);

impl Argument for ConnectFlags {
    fn schema() -> Json {
        Vec::<String>::schema()
    }

    fn read(key: &str, given: &Json) -> Result<Self> {
        let names = [("deferred", 1), ("one_shot", 4), ("append_source_object", APPEND_SOURCE)];
        let flags = typed(key, given, &Type::Flags(names.map(|(name, bit)| (name.into(), bit)).into()))?;
        Ok(ConnectFlags(flags.as_i64().unwrap_or_default()))
    }
}

struct Connection {
    signal: String,
    from: String,
    to: String,
    method: String,
}

impl Connection {
    fn read(section: &Section) -> Connection {
        let [from, signal, to, method] = connection_fields(section);
        Connection { signal, from, to, method }
    }
}

impl SceneEditor<'_> {
    /// The connections of one signal: this file's, then those of the files that the node comes from.
    fn connections(&self, from: &str, signal: &str) -> Result<Vec<(&Scene, SectionId, Connection)>> {
        let mut found = Vec::new();
        for layer in self.project.layers(&self.scene, from)?.0 {
            let top = layer.top(from);
            for (id, connection) in layer.scene.connections().map(|(id, section)| (id, Connection::read(section))) {
                if connection.from == layer.path && connection.signal == signal {
                    found.push((
                        layer.scene,
                        id,
                        Connection { to: node_path::join(top, &connection.to), ..connection },
                    ));
                }
            }
        }
        Ok(found)
    }

    /// Godot lists connections by node, and each node's by signal.
    fn connection_position(&self, from: &str, signal: &str) -> usize {
        let doc = &self.scene.doc;
        let places = doc.positions();
        let place =
            |path: &str| node_path::upwards(path).find_map(|path| self.scene.node(path)).and_then(|id| places[id]);
        let earlier = self.scene.connections().find(|(_, section)| {
            let other = Connection::read(section);
            (place(&other.from), other.signal.as_str()) <= (place(from), signal)
        });
        earlier.and_then(|(id, _)| places[id]).map_or_else(|| doc.after_last(&["node"]), |place| place + 1)
    }
}
