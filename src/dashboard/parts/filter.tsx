import type { ReactElement } from "react";
import { usePlace } from "../location.ts";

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
  const place = usePlace();
  return (
    <label className="filter">
      {label}
      <select
        value={place.query.get(name) ?? ""}
        onChange={({ target }) => location.assign(place.with({ [name]: target.value, cursor: "" }))}
      >
        <option value="">All</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}
