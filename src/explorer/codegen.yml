# Only types are generated, so a build needs neither this tool nor the schema.
schema: ../../schema.graphql
documents: app/**/queries.ts
generates:
  app/generated.ts:
    plugins: [typescript, typescript-operations]
    config:
      enumsAsTypes: true
      onlyOperationTypes: true
      avoidOptionals: { field: true }
      strictScalars: true
      scalars: { DateTime: string, BigInt: number, JSON: unknown }
