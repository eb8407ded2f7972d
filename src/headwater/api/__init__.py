"""The GraphQL schema: Strawberry types and mutations, a module per subject."""

from headwater.api.enums import register_enums

register_enums()
