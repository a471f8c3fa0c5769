apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-placeholder
  labels:
    ekstack.dev/placeholder: "true"
data:
  values.json: {{ toJson .Values | toJson }}
