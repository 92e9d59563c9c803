import { Children, Component, type ReactNode } from "react";

interface BoundaryState {
  shown: ReactNode;
  fault: string | null;
}

/** Shows a fault in place of what threw it, and tries again when it is given something new. */
class Boundary extends Component<{ children: ReactNode }, BoundaryState> {
  override state: BoundaryState = { shown: null, fault: null };

  static getDerivedStateFromProps(
    { children }: { children: ReactNode },
    { shown }: BoundaryState,
  ): BoundaryState | null {
    return children === shown ? null : { shown: children, fault: null };
  }

  static getDerivedStateFromError(error: unknown): Partial<BoundaryState> {
    return { fault: String(error) };
  }

  override render(): ReactNode {
    if (this.state.fault === null) return this.props.children;
    return (
      <p className="notice bad" role="alert">
        This part cannot be shown. Reload the page if that lasts. ({this.state.fault})
      </p>
    );
  }
}

/** A fault in one child takes no other off the page. */
export function Guarded({ children }: { children: ReactNode }): ReactNode {
  return Children.map(children, (child) => <Boundary>{child}</Boundary>);
}
