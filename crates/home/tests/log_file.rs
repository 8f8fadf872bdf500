use stage_home::log_file::{self, LogFile};
use stage_model::log::{Level, Log, Message};

#[test]
fn after_a_flood_and_a_flush_the_file_holds_what_the_log_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let (mut log, mut file) = (Log::default(), LogFile::create(path.clone()));
    for number in 0..45_000 {
        if number == 44_990 {
            file.flush_from_now_on();
        }
        let level = if number == 0 { Level::Error } else { Level::Print };
        let entry = log.record(Message { level, text: number.to_string(), ..Message::default() }, number).clone();
        file.append(&entry, &log);
    }
    let frames = |log: &Log| log.entries().map(|entry| entry.last_frame).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(frames(&log_file::read(&path)), frames(&log));
}
