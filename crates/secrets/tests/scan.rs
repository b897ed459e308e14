//! The credentials here are made up, and put together at run time so that no scanner takes them for real.

use octet_secrets::{mask, mask_keeping_lines, scan};
use proptest::{prelude::*, strategy::ValueTree, test_runner::RngSeed};

/// Text with a credential between `«` and `»`, in which `§` stands for twenty random characters.
const SECRETS: &[(&str, &str)] = &[
    ("API key", "use «sk-§» here"),
    ("API key", "«sk-ant-api03-§_§-AA»."),
    ("API key", "«sk-proj-abcdefghijklmnopqrstuv»"),
    ("API key", "the key is «sk-live.§.§»."),
    ("GitHub token", "«ghp_§§»"),
    ("GitHub token", "«gho_§»"),
    ("GitHub token", "https://«ghs_§»@host/repo"),
    ("GitHub token", "«github_pat_§_§»"),
    ("GitLab token", "«glpat-§»"),
    ("Slack token", "«xoxb-1234-§»"),
    ("AWS key id", "id «AKIA\u{0}J4Q7ZP2M8XK5T3VB»"),
    ("Google key", "?key=«AIza§§»"),
    ("Stripe key", "«sk_live_§»"),
    ("SendGrid key", "«SG.§.§§»"),
    ("package token", "«npm_§§»"),
    ("provider token", "«hf_§§»"),
    ("webhook", "https://hooks.slack.com/services/«T01/B02/§»"),
    ("JWT", "«eyJ§.eyJ§.§»"),
    ("URL password", "postgres://app:«hunter2»@db.internal:5432/app"),
    ("URL password", "mongodb+srv://me@corp:«p@ss»@cluster/"),
    ("URL password", "https://user:«tulip»@host"),
    ("URL password", "redis://:«§»@cache"),
    ("bearer token", "curl -H 'Authorization: Bearer «§»'"),
    ("password", "Authorization: Basic «dXNlcjpwYXNz»"),
    ("password", "password = \"«correct horse battery»\""),
    ("password", "**Password:** «hunter2222»"),
    ("password", "DB_PASS=«s3cr3t!Zoë»"),
    ("password", "mysql --password «hunter2222» app"),
    ("secret", "{\"api_key\": \"«abcdefgh»\"}"),
    ("secret", r#"{\"apiKey\":\"«§»\"}"#),
    ("secret", "export AWS_SECRET_ACCESS_KEY=«§/§»"),
    ("secret", "API_KEY=«a§.b§»"),
    ("secret", "client secret: «4f9a.77b1c0d2»"),
    ("secret", "config['secret'] = '«my-little-secret»'"),
    ("secret", "AccountKey=«§§==»;Suffix=x"),
    ("token", "CI_TOKEN: «§»"),
    ("token", "https://host/blob?sv=2026&sig=«§§%3D»&se=1"),
    ("token", "Cookie: theme=dark; sessionid=«§»"),
    ("token", "Authorization: Token «§§»"),
    ("token", "I rotated the deploy key to «§§» today"),
    ("token", "//registry.test/:_auth=«§==»"),
    ("provider token", "«acme_live_§§»"),
    ("secret", "- name: CLIENT_SECRET\n  value: «§»"),
    ("secret", "define('API_KEY', '«§»');"),
    ("secret", "<add key=\"ApiKey\" value=\"«§»\"/>"),
    ("password", "PGPASSWORD=«tulipharbour» psql"),
    ("password", "Server=db;User Id=sa;Password=«Tulip&7x»;"),
    ("password", "password: «correct-horse-battery-staple»"),
    ("password", "<password>«tulipharbour»</password>"),
    ("password", "mysql -u root -p«tulip-7» app"),
    ("password", "curl -u admin:«tulip-7» https://host"),
    ("password", "docker login -u me -p «tulip-7»"),
    ("password", "machine host.test login me password «tulipharbour»"),
    ("password", "CREATE USER app IDENTIFIED BY '«tulip 7»';"),
    ("password", "The password for staging is «Tulip2026!»."),
    // Commands.
    ("password", "gh secret set STRIPE_KEY --body «Winter#2025»"),
    ("password", "echo '«hunter2»' | sudo -S apt update"),
    ("password", "echo \"bob:«blue-otter-44»\" | sudo chpasswd"),
    ("password", "echo «tulipharbour» | docker login -u me --password-stdin"),
    ("password", "sudo -S reboot <<< \"«dragon99»\""),
    ("password", "ldapsearch -x -D cn=admin -w «tulipharbour» -b dc=shop"),
    ("password", "htpasswd -b .htpasswd alice «wonder1and»"),
    ("password", "smbclient //nas/share -U bob%«letmein1»"),
    ("password", "openssl pkcs12 -export -passout pass:«fishcake»"),
    ("password", "mongosh -u app \\\r\n  -p «tulipharbour» \\\r\n  --host db"),
    ("password", "Run `zip -P «opensesame» a.zip b` first"),
    // Connection strings.
    ("password", "jdbc:oracle:thin:scott/«tiger»@db:1521/orcl"),
    ("password", "app:«gopher»@tcp(127.0.0.1:3306)/shop"),
    ("password", "host=db user=app password=«tulipharbour» dbname=shop"),
    ("password", "db.internal:5432:shop:app:«tulipharbour»"),
    // Calls.
    ("password", "requests.get(url, auth=(\"admin\", \"«tulipharbour»\"))"),
    ("password", "smtp.login(\"bob@shop.test\", \"«abcd efgh ijkl mnop»\")"),
    ("password", "DriverManager.getConnection(url, \"app\", \"«hunter2»\");"),
    ("password", "request.basic_auth(\"bob\", Some(\"«ferris2024»\"))"),
    ("password", "page.getByLabel('Password').fill('«selenium4u»')"),
    // Tables.
    ("password", "| DB password | `«hunter2»` |"),
    ("password", "| Host | User | Password |\n|---|---|---|\n| db1 | app | «sunflower» |"),
    ("password", "name,email,password\r\nBob,bob@shop.test,«monkey123»\r\n"),
    ("password", "Логин\tПароль\nolga\t«vesna2025»"),
    // Pairs.
    ("password", "test login: bob@shop.test / «hunter2»"),
    ("password", "Grafana creds: viewer:«grafana99»"),
    ("password", "Log in as root with «toor1234»"),
    // Seed phrases.
    ("seed phrase", "MNEMONIC=\"«zoo vote year wage ugly tent sail rail quiz pact oak nest»\""),
    // Sentences.
    ("password", "I changed the password on the staging box to «falcon88» yesterday."),
    ("password", "Use «bluebird7» as the password."),
    ("password", "The passphrase is \"«purple monkey dishwasher»\"."),
    ("password", "the password is «swordfish»"),
    ("password", "«Summer2026!» works everywhere"),
    ("password", "The PIN is «4821»"),
    ("password", "Das WLAN-Passwort lautet «sommer2026»."),
    ("password", "Le mot de passe est «soleil75»"),
    ("password", "La contraseña del servidor es «madrid2020»"),
    ("password", "Я поменял пароль на «medved77»"),
    ("password", "Veritabanı şifresi «istanbul34» olarak ayarlandı"),
    ("password", "数据库密码是«abc12345»，不要告诉别人"),
    ("password", "パスワードは«sakura2026»です"),
    ("password", "비밀번호는 «seoul1234»입니다"),
    ("token", "Der API-Schlüssel ist «§§»"),
    (
        "private key",
        "«-----BEGIN\u{0} ENCRYPTED PRIVATE KEY-----\n§\n-----END ENCRYPTED PRIVATE KEY-----»\nafter",
    ),
    (
        "private key",
        "«-----BEGIN\u{0} PGP PRIVATE KEY BLOCK-----\r\nVersion: 2\r\n\r\n§§\r\n§»\r\ncut short",
    ),
];

const ORDINARY: &str = r#"
ssh -p 2222 deploy@build-07
scp a.tgz maria@gpu-box2:/tmp
api_key = process.env.API_KEY
password = getPassword(user)
password = sha256(salt1 + text)
secret: config.oauth2.clientSecret,
const apiKey = settings?.v2?.apiKey;
password: Option<Argon2Hash>,
secret: &[u8; 32], access_key: ed25519::Keypair
token = tokens[i + 1]; max_tokens: 100000000
token: "identifier"; next_token = "page_2_of_10_results"
if password == other_password {
"password": "Confirm password", type="password", secret: "JWT_SECRET"
password: ${DB_PASSWORD_2}, secret = "{{ vault.v2 }}", api_key: <your key 123>
API_KEY=your-key-here-123 password=changeme123 secret: ********
private_key = "./keys/id_ed25519"
postgres://user:${PASSWORD}@localhost/db and https://example.com:8080/a@b
git@example.com:team/repo.git and ssh://git@example.com:22/repo
commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 7f3a91c2-5d1e-4b0a-9c47-2e8b6f0d1a35
sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=
class="sk-spinner-double-bounce" task-1234567890123456789 risk-assessment-2026-01-02
Authorization: Bearer $TOKEN, Bearer YOUR_ACCESS_TOKEN_HERE, a bearer authentication/authorization scheme
ghp_xxxxxxxxxxxxxxxxxxxxxxxx hf_hub_download_with_a_rather_long_name
-----BEGIN PUBLIC KEY-----
The password is asked for twice. Secret: none.
password = "[masked password]", password = "<masked password>"
-----BEGIN RSA PRIVATE KEY----- starts such a file
postgres://user:password@localhost/db and postgres://postgres:postgres@db/app
password_hash: 5f4dcc3b5aa765d61d8327deb882cf99, secret_name: prod-db-2, token_url: https://a.test/v2
nextPageToken: "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA", cache_key: 9fceb02d0ae598e95dc970b74767f193
private_key: X25519PrivateKey, secret: &StripeLanes, existingSecret: "shop-db-2", arn:aws:sm:1:secret:db!a1
password = password2; secret: Base64String; pass: 12, PWD=/home/me/app2
password: "must be at least 8 characters", ["password", "email"], password: 'required|min:8'
The key change is in commit 9fceb02d0ae598e95dc970b74767f19372d61af8, a password of 12-character length
mysql -u root -p app_database; docker run -p 8080:80 app; --password-stdin --secret id=npm,src=.npmrc
The password reset flow broke in commit 9fceb02, see AUTH-1234.
Passwords are hashed with argon2id and a 16-byte salt.
The password for db01 is in the vault. Ask maria92 for the password.
The password is different.
The password is `DB_PASSWORD` in the environment.
Use the --password option or the --password-file flag.
echo "$TOKEN" | docker login -u me --password-stdin
ssh -p 2222 deploy@web01
mysql -u root -p shop2024
requests.get(url, auth=(USER, PASSWORD))
client.connect("db01.internal", 5432)
t("login.password.label", "Enter your password")
| password | string | The user's password | yes |
login / logout works on iOS17
Session: 7f3a91c2-5d1e-4b0a-9c47-2e8b6f0d1a35
Fixes Shop#1234 and bumps React@18
Never share your seed phrase with anyone who asks about your wallet backup today
Das Passwort ist abgelaufen.
Пароль хранится в переменной DB_PASSWORD.
密码必须至少8位，使用SHA256加密
"#;

/// The text, and the same with its mask.
fn example((kind, template): (&str, &str)) -> (String, String) {
    let text = template.replace('§', "q7Zp2Lm9Xc4Vb8Nw1Kd5").replace('\0', "");
    let (before, after) = (text.split('«').next().unwrap(), text.split('»').nth(1).unwrap());
    (text.replace(['«', '»'], ""), format!("{before}<masked {kind}>{after}"))
}

#[test]
fn each_shape_is_masked_whole_and_no_more() {
    for (text, expected) in SECRETS.iter().copied().map(example) {
        assert_eq!(mask(&text).0, expected);
    }
}

#[test]
fn ordinary_code_raises_no_alarm() {
    for line in ORDINARY.lines() {
        assert_eq!(mask(line).0, line);
    }
}

#[test]
fn a_finding_names_the_kind_and_line_and_not_the_value() {
    let findings = scan("one\r\n\r\npassword=hunter2222\nfour\nhttps://a:hunter3@b");
    assert_eq!(
        Vec::from_iter(findings.iter().map(ToString::to_string)),
        ["password on line 3", "URL password on line 5"]
    );
    assert!(!format!("{findings:?}").contains("hunter"));
}

#[test]
fn lines_keep_their_numbers_on_request() {
    let key = SECRETS.iter().find(|(kind, _)| *kind == "private key").unwrap();
    assert_eq!(mask_keeping_lines(&example(*key).0), "<masked private key>\n\n\nafter");
}

/// Which characters a generator draws is chance, and the judgement must hold for nearly all draws.
#[test]
fn at_least_99_in_100_random_values_are_masked() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    for generator in
        ["[0-9a-f]{32}", "[A-Za-z0-9]{24}", "[A-Za-z0-9+/]{40}", "[A-Z0-9]{32}", "[a-zA-Z]{34}"]
    {
        for start in ["SERVICE_TOKEN=", "api_key: ", "ghp_", "password = "] {
            let values = (0..300).map(|_| generator.new_tree(&mut runner).unwrap().current());
            let missed: Vec<_> =
                values.filter(|value| scan(&format!("{start}{value}")).is_empty()).collect();
            let is_in_its_alphabet = start != "ghp_" || !generator.contains('/');
            assert!(missed.len() <= 3 || !is_in_its_alphabet, "{start} {missed:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_mix_of_names_quotes_and_scripts_is_cut_between_characters(
        text in "(password|密码|пароль|echo|-p|login|Tulip7x|[ \n\"'`«»“”:=|,/@(<>\\\\*é。]){0,30}",
    ) {
        prop_assert_eq!(mask_keeping_lines(&text).matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn a_secret_is_found_among_any_lines_and_a_mask_is_no_secret(
        before in "\\PC{0,40}", secret in prop::sample::select(SECRETS), after in "\\PC{0,40}",
    ) {
        let (text, expected) = example(secret);
        let masked = mask(&format!("{before}\n{text}\n.{after}")).0;
        prop_assert!(masked.contains(&expected), "{masked}");
        prop_assert_eq!(scan(&masked), []);
    }
}
