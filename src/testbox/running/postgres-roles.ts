// A private PostgreSQL has two roles that can log in, with one password.

/** The one in the store's alias. It is a superuser unless row security is to bind it. */
export const SERVICE_ROLE = "testbox";
/** A superuser, for the copy, the migration, the seed and the checks' queries. */
export const ADMIN_ROLE = "testbox_admin";

export function asAdmin(alias: string): string {
  return alias.replace(`//${SERVICE_ROLE}:`, `//${ADMIN_ROLE}:`);
}
