package deployment

// SecretARNPattern matches a secret's complete ARN, which ends in six random characters. A grant on a
// partial one would match no secret.
const SecretARNPattern = `arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:[A-Za-z0-9/_+=.@-]+-[A-Za-z0-9]{6}`
