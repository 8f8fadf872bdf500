//! Connections between nodes.

use anyhow::{Context, Result, bail, ensure};
use stage_value::{Kind, Type, Value, quote};

use super::op::Op;
use super::{Editor, Target};
use crate::node_path;
use crate::scene::{Scene, path_field};
use crate::schema::Schema;
use crate::text::{Id, Section};

const PERSIST: i64 = 2;
const APPEND_SOURCE: i64 = 16;

struct Connection {
    signal: String,
    from: String,
    to: String,
    method: String,
}

impl Connection {
    fn read(section: &Section) -> Connection {
        let field = |name| path_field(section, name).unwrap_or_default().into_owned();
        Connection { signal: field("signal"), from: field("from"), to: field("to"), method: field("method") }
    }
}

impl Editor<'_> {
    /// The connections of one signal: this file's, then those of the files that the node comes from.
    fn connections(&self, from: &str, signal: &str) -> Result<Vec<(&Scene, Id, Connection)>> {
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

    pub(super) fn signal_connect(&mut self, op: &Op) -> Result<()> {
        let (from, signal) = (self.node(op, "from")?, op.required("signal")?);
        let (to, method) = (self.node(op, "to")?, op.required("method")?);
        let names = [("deferred", 1), ("one_shot", 4), ("append_source_object", APPEND_SOURCE)];
        let flags = op.typed("flags", &Type::Flags(names.map(|(name, bit)| (name.into(), bit)).into()))?;
        let flags = flags.and_then(|flags| flags.as_i64()).unwrap_or_default() | PERSIST;
        let unbinds = usize::try_from(op.int("unbinds")?.unwrap_or(0)).context("`unbinds` cannot be negative")?;
        let binds = match op.typed("binds", &Type::of(Kind::Array))? {
            Some(Value::Array { items, .. }) => items,
            _ => Vec::new(),
        };
        ensure!(unbinds == 0 || binds.is_empty(), "give `binds` or `unbinds`, not both");

        let sent = self.node_schema(&from)?.member("signal", &signal)?;
        let taken = self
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
            head += &format!(" binds= {:#}", self.materialize(&Target::Node(from.clone()), Value::array(binds))?);
        }
        head.push(']');
        let twin =
            self.connections(&from, &signal)?.into_iter().find(|(.., other)| other.to == to && other.method == method);
        match twin {
            Some((scene, ..)) if scene.path != self.scene.path => bail!("{} already makes this connection", scene.path),
            Some((_, id, _)) => {
                let section = &self.scene.doc[id];
                self.scene.doc.replace(id, &section.text().replacen(section.head(), &head, 1))
            }
            None => {
                self.open_instances(&from)?;
                self.open_instances(&to)?;
                self.scene.insert(self.connection_position(&from, &signal), &head).map(drop)
            }
        }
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

    pub(super) fn signal_disconnect(&mut self, op: &Op) -> Result<()> {
        let (from, signal, method) = (self.node(op, "from")?, op.required("signal")?, op.text("method")?);
        let to = op.get("to").map(|_| self.node(op, "to")).transpose()?;
        let all = self.connections(&from, &signal)?;
        let is_meant = |other: &Connection| {
            to.as_ref().is_none_or(|to| *to == other.to) && method.as_ref().is_none_or(|method| *method == other.method)
        };
        let meant: Vec<_> = all.iter().filter(|(.., other)| is_meant(other)).collect();
        if let Some((scene, ..)) = meant.iter().find(|(scene, ..)| scene.path != self.scene.path) {
            bail!("{} makes this connection; disconnect it there", scene.path);
        }
        if meant.is_empty() {
            self.node_schema(&from)?.member("signal", &signal)?;
            let ends: Vec<String> =
                all.iter().take(8).map(|(.., other)| format!("{}:{}", other.to, other.method)).collect();
            bail!("there is no such connection; `{signal}` of `{from}` goes to [{}]", ends.join(", "));
        }
        let (ids, ends): (Vec<Id>, Vec<String>) = meant.iter().map(|(_, id, other)| (*id, other.to.clone())).unzip();
        ends.iter().chain([&from]).for_each(|end| self.relieve(end));
        self.remove_sections(ids)
    }

    /// After a change of script.
    pub(super) fn note_broken_connections(&mut self, path: &str, schema: &Schema) {
        let connections: Vec<Connection> =
            self.scene.connections().map(|(_, section)| Connection::read(section)).collect();
        for Connection { signal, from, to, method } in connections {
            if from == path && schema.member("signal", &signal).is_err()
                || to == path && schema.member("method", &method).is_err()
            {
                self.note(format!("The connection of {from}:{signal} to {to}:{method} no longer fits {schema}; disconnect it or add the member"));
            }
        }
    }
}
