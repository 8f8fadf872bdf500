//! What refusals are made of: a suggested name, and the mark of one that an import may mend.

/// A failure that importing the project may mend. Director never imports, as that writes into the project.
#[derive(Debug)]
pub struct MayNeedImport(pub(crate) String);

impl std::fmt::Display for MayNeedImport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for MayNeedImport {}

pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    stage_model::suggest::near_misses(wanted, names, 1).pop()
}

pub fn suggestion(near: Option<&str>) -> String {
    near.map(|near| format!(". Did you mean {near}?")).unwrap_or_default()
}

pub fn did_you_mean<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    suggestion(nearest(wanted, names))
}
