//! Finds the methods by which a class is a JDBC driver's connection or statement. Drivers implement the interfaces
//! through interfaces and superclasses of their own, so the methods' types must tell.

use difa_instrument::{ClassFile, Hook};

/// In the order of `DifaDatabase.java`.
#[derive(Clone, Copy)]
enum Call {
    Prepares,
    Binds,
    Queries,
    Executes,
    Updates,
    Commits,
    RollsBack,
}

/// None for any other class, or for a mock.
pub fn hooks(class: &ClassFile) -> Vec<Hook> {
    let declares =
        |name: &[u8], result: &[u8]| class.methods.iter().any(|it| it.name == name && it.descriptor.ends_with(result));
    let is_connection = declares(b"prepareStatement", b")Ljava/sql/PreparedStatement;");
    let is_statement = declares(b"executeQuery", b")Ljava/sql/ResultSet;");
    if !(is_connection || is_statement) || String::from_utf8_lossy(class.name).contains("$Mockito") {
        return Vec::new();
    }
    let call = |name: &str, descriptor: &str| match name {
        "prepareStatement" | "prepareCall" | "createStatement" if is_connection => Some(Call::Prepares),
        // Changing the mode commits.
        "commit" | "setAutoCommit" if is_connection => Some(Call::Commits),
        "rollback" if is_connection => Some(Call::RollsBack),
        _ if !is_statement => None,
        "executeQuery" => Some(Call::Queries),
        "execute" => Some(Call::Executes),
        "executeUpdate" | "executeLargeUpdate" | "addBatch" => Some(Call::Updates),
        _ => (name.starts_with("set") && descriptor.starts_with("(I") && !descriptor.starts_with("(I)"))
            .then_some(Call::Binds),
    };
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let hooks = class.methods.iter().filter(|method| !method.is_static()).filter_map(|method| {
        let (name, descriptor) = (text(method.name), text(method.descriptor));
        Some(Hook {
            number: Some(call(&name, &descriptor)? as i16),
            class: text(class.name),
            method: name,
            descriptor: Some(descriptor),
            hook_class: "java/lang/DifaDatabase".into(),
            hook_method: "called".into(),
            ..Hook::default()
        })
    });
    hooks.collect()
}
