//! Lays the vocabulary out so that it can be searched where it lies in the program.

#[path = "src/slots.rs"]
mod slots;

fn main() {
    println!("cargo::rerun-if-changed=src/slots.rs");
    let vocabulary = &bpe_openai::o200k_base().bpe;
    // A slot holds the place of a record: a length, three bytes of rank, and the token. Place 0 is no record.
    let (mut table, mut records) = (vec![0u32; slots::SLOTS], vec![0u8]);
    for rank in 0..vocabulary.num_tokens() as u32 {
        let token = vocabulary.token_bytes(rank);
        let slot = slots::slots_for(token).find(|slot| table[*slot] == 0).expect("the table has room");
        table[slot] = records.len() as u32;
        records.push(token.len().try_into().expect("tokens are short"));
        records.extend(rank.to_le_bytes()[..3].iter().chain(token));
    }
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let table: Vec<u8> = table.into_iter().flat_map(u32::to_le_bytes).collect();
    std::fs::write(out.join("table"), table)
        .and_then(|()| std::fs::write(out.join("records"), records))
        .expect("the build folder is writable");
}
