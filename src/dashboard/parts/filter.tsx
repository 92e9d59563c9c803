import type { ReactElement } from "react";
import { usePageAddress } from "../location.ts";

/** A choice that lives in the address. */
export function Filter({
  label,
  name,
  options,
}: {
  label: string;
  name: string;
  options: string[];
}): ReactElement {
  const address = usePageAddress();
  return (
    <label className="filter">
      {label}
      <select
        value={address.query.get(name) ?? ""}
        onChange={({ target }) => location.assign(address.with({ [name]: target.value, cursor: "" }))}
      >
        <option value="">All</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

/** A text or a date that lives in the address. Typing adds nothing to the browser's history. */
export function Search({
  label,
  name,
  cursor = "cursor",
  type = "search",
}: {
  label: string;
  name: string;
  cursor?: string;
  type?: "search" | "date";
}): ReactElement {
  const address = usePageAddress();
  return (
    <label className="filter">
      {label}
      <input
        type={type}
        maxLength={200}
        defaultValue={address.query.get(name) ?? ""}
        onChange={({ target }) => location.replace(address.with({ [name]: target.value, [cursor]: "" }))}
      />
    </label>
  );
}
