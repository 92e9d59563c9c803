// A private PostgreSQL has two roles that can log in, with one password.

/** The one in the store's alias. It is a superuser unless row security is to bind it. */
export const SERVICE_ROLE = "testbox";
/** A superuser, for the copy, the migration, the seed and the checks' queries. */
export const ADMIN_ROLE = "testbox_admin";

export function asAdmin(alias: string): string {
  return alias.replace(`//${SERVICE_ROLE}:`, `//${ADMIN_ROLE}:`);
}

/** For a server that initdb has just made, in single-user mode. The password is in hex. */
export function setPasswordsSql(password: string): string {
  return [
    "set password_encryption = 'scram-sha-256'",
    `alter role ${ADMIN_ROLE} password '${password}'`,
    `create role ${SERVICE_ROLE} superuser login password '${password}'`,
  ].join("; ");
}
