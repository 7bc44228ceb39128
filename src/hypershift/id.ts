/** Where HyperShift's own tools put clusters. */
export const DEFAULT_NAMESPACE = "clusters";

export const namespaceOf = (spec: { namespace?: string }): string => spec.namespace ?? DEFAULT_NAMESPACE;
